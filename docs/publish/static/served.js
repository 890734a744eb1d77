// A browser runs none of the other scripts if the page is opened as a file.
if (location.protocol === "file:") {
  addEventListener("DOMContentLoaded", () => {
    const note = document.createElement("p");
    note.className = "admonition warning";
    note.textContent =
      "The maths and the Run buttons need a web server. Run: python -m http.server -d site";
    document.querySelector("article")?.prepend(note);
  });
}
