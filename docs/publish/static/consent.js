// The box that asks before a model's files are fetched, shows the progress, and deletes them.
import { Controls } from "./controls.js";
import { make } from "./dom.js";
import { adopt, describe, download, isBorrowed, kept, remove, StoreError } from "./weights.js";

/** @import { Model, Published, Transfer } from "./weights.js" */

const RETRY = "Press Download to try again. Your work is safe.";
const WAITING = "Waiting for another tab, which is fetching the files...";
const FROM_DISK = "You can still save the files from their links, and press Choose files.";

const otherTabs = new BroadcastChannel("tinyattn files");

/**
 * Null if the site does not answer, and then the holder says so.
 * @param {HTMLElement} holder
 * @param {string} name The model's.
 * @param {string} [only] The name of a file, if no other is needed.
 */
export async function addConsent(holder, name, only) {
  const model = await describe(name).catch(() => null);
  if (model) return new Consent(holder, model, only);
  holder.textContent = "The list of the model's files did not load. Reload the page.";
  return null;
}

export class Consent {
  /** @type {AbortController | null} While files are on their way. */
  canceller = null;

  /**
   * @param {HTMLElement} holder
   * @param {Model} model
   * @param {string} [only]
   */
  constructor(holder, model, only) {
    this.model = model;
    this.needed = model.files.filter(({ name }) => !only || name === only);
    const controls = new Controls(holder);
    this.controls = controls;
    controls.element.classList.add("consent");
    this.about = make("div", null, { className: "about" });
    controls.bar.before(this.about);
    this.downloader = controls.button("Download", () => this.transfer(this.fetchAll));
    this.downloader.classList.add("primary");
    this.chooser = controls.button("Choose files", () => input.click());
    this.cancelButton = controls.button("Cancel", () => this.canceller?.abort());
    this.meter = make("progress", controls.bar, { ariaLabel: "The files that have arrived" });
    this.count = make("span", controls.bar);
    // Far from Cancel, whose place it would take just as the reader presses that.
    this.deleter = controls.button("Delete the files", () => this.deleteAll(), controls.bar);
    const input = make("input", controls.bar, { type: "file", multiple: true, hidden: true });
    input.onchange = () => {
      const chosen = [...(input.files ?? [])];
      input.value = ""; // so that the same files can be chosen again
      this.transfer((signal) => this.adoptAll(chosen, signal));
    };

    controls.element.hidden = true; // until we know what is kept
    otherTabs.addEventListener("message", () => this.draw());
    addEventListener("pageshow", () => this.draw());
    this.draw();
  }

  async missing() {
    const here = await kept(this.model);
    return this.needed.filter(({ name }) => !here[name]);
  }

  async draw() {
    const missing = await this.missing();
    const hadFocus = this.controls.element.contains(document.activeElement);
    const isBusy = Boolean(this.canceller);
    this.about.replaceChildren(...(missing.length ? this.request(missing) : [this.receipt()]));
    this.downloader.textContent = `Download ${sizeOf(missing)}`;
    this.downloader.hidden = this.chooser.hidden = isBusy || !missing.length;
    this.deleter.hidden = isBusy || missing.length === this.needed.length;
    this.cancelButton.hidden = this.meter.hidden = this.count.hidden = !isBusy;
    this.controls.element.hidden = false;
    // The button that was pressed may be gone. A second Enter must not download or delete.
    this.about.tabIndex = -1;
    if (hadFocus) this.about.focus({ preventScroll: true });
  }

  /** @param {Published[]} missing */
  request(missing) {
    const { host } = new URL(missing[0].url);
    const memory = this.needed.length > 1 ? " Running it takes over 1 GB of memory." : "";
    const textContent =
      `${this.model.title} is not part of this site. Download fetches ${sizeOf(missing)} from ` +
      `${host}, once, and keeps it in this browser. That host and its file servers see your ` +
      `IP address and this site's name, but nothing that you type.${memory}`;
    const list = make("p", null, { textContent: "Or choose from your disk:" });
    for (const [i, file] of missing.entries()) {
      list.append(i ? ", " : " ");
      const link = { href: file.url, rel: "noreferrer", target: "_blank", textContent: file.name };
      make("a", list, link);
      list.append(` (${sizeOf([file])})`);
    }
    return [make("p", null, { textContent }), list];
  }

  receipt() {
    const where = this.needed.some(isBorrowed)
      ? "are read from your disk, because this browser cannot keep them. Choose them again next time"
      : "are kept in this browser";
    const textContent = `The files of ${this.model.title} (${sizeOf(this.needed)}) ${where}.`;
    return make("p", null, { textContent });
  }

  /** Takes the reader here from a button that needs the files. */
  async lead() {
    await this.draw();
    this.about.focus();
    this.controls.element.scrollIntoView({ block: "center", behavior: "instant" });
  }

  /** @param {(this: Consent, signal: AbortSignal) => Promise<void>} work */
  async transfer(work) {
    if (this.canceller) return;
    this.canceller = new AbortController();
    const { signal } = this.canceller;
    this.controls.clear();
    this.controls.say("");
    const waiting = setTimeout(() => this.controls.say(WAITING), 500);
    this.meter.removeAttribute("value");
    this.count.textContent = "";
    this.draw();
    navigator.storage?.persist(); // a large store is the first that a browser would clear
    try {
      const start = () => {
        clearTimeout(waiting);
        return work.call(this, signal);
      };
      await (navigator.locks?.request(this.model.repository, { signal }, start) ?? start());
      this.controls.say("Done.");
    } catch (error) {
      clearTimeout(waiting);
      if (signal.aborted) this.controls.say("Cancelled.");
      else this.controls.show({ error: /** @type {Error} */ (error).message });
    }
    this.canceller = null;
    await this.announce();
  }

  /** @param {AbortSignal} signal */
  async fetchAll(signal) {
    this.controls.say("Downloading. Keep this page open.");
    const missing = await this.missing(); // another tab may have fetched them meanwhile
    for (const file of missing) {
      await download(this.model, file, this.metered(missing, file, signal)).catch((error) => {
        throw new Error(`${error.message} ${error instanceof StoreError ? FROM_DISK : RETRY}`);
      });
    }
  }

  /**
   * A file is known by its size and its hash, since a browser may have changed its name.
   * @param {File[]} chosen
   * @param {AbortSignal} signal
   */
  async adoptAll(chosen, signal) {
    this.controls.say("Checking the files...");
    const problems = [];
    for (const own of chosen) {
      const file = this.model.files.find(({ size }) => size === own.size);
      if (!file) problems.push(`${own.name} is not one of the files of ${this.model.title}.`);
      else {
        const adopting = adopt(this.model, file, own, this.metered([file], file, signal));
        await adopting.catch((error) => problems.push(error.message));
      }
      signal.throwIfAborted();
    }
    const missing = (await this.missing()).map(({ name }) => name).join(", ");
    if (missing) throw new Error([...problems, `Still missing: ${missing}.`].join("\n"));
  }

  /**
   * @param {Published[]} files All that the meter counts.
   * @param {Published} file The one that is on its way.
   * @param {AbortSignal} signal
   * @returns {Transfer}
   */
  metered(files, file, signal) {
    const before = total(files.slice(0, files.indexOf(file)));
    const advance = (/** @type {number} */ bytes) => {
      this.meter.value = (before + bytes) / total(files);
      this.count.textContent = `${Math.floor(100 * this.meter.value)}% of ${sizeOf(files)}`;
    };
    return { signal, advance };
  }

  async deleteAll() {
    await remove(this.model);
    this.controls.clear();
    this.controls.say("Deleted. Your work is not affected.");
    await this.announce();
  }

  announce() {
    otherTabs.postMessage("changed");
    return this.draw();
  }
}

const total = (/** @type {Published[]} */ files) => files.reduce((sum, x) => sum + x.size, 0);

/** @param {Published[]} files */
function sizeOf(files) {
  const bytes = total(files);
  if (bytes < 1e6) return `${Math.ceil(bytes / 1e3)}\u00a0kB`;
  return `${(bytes / 1e6).toFixed(bytes < 1e7 ? 1 : 0)} MB`;
}
