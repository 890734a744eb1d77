// The attention viewer inside a page of the book.

/**
 * A frame that is as high as its content, and light or dark as the book is.
 * @param {string} html What `html()` gives for a picture of attention.
 */
export function viewerFrame(html) {
  const frame = document.createElement("iframe");
  frame.title = "A picture whose words you can click";
  frame.className = "viewer";
  frame.setAttribute("sandbox", "allow-scripts allow-downloads");
  frame.style.cssText = "display: block; width: 100%; height: 480px; border: 0";
  frame.srcdoc = html;
  return frame;
}

addEventListener("message", ({ source, data }) => {
  for (const frame of document.querySelectorAll("iframe")) {
    const isSender = frame.className === "viewer" && frame.contentWindow === source;
    if (isSender && Number.isFinite(data?.viewerHeight)) {
      frame.style.height = `${data.viewerHeight}px`;
    }
  }
});
