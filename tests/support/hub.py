"""An imitation of the models' host, on a port of its own, and a reader who uses it.

Like the real one, it sends each request on to a second address, and allows any origin.
"""

import hashlib
import shutil
import sys
from contextlib import contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from unittest.mock import patch

from . import ROOT, site

sys.path.insert(0, str(ROOT / "docs/publish"))

from weights import MODELS, models_json


def send(handler, content, length=None, status=200, **headers):
    handler.send_response(status)
    headers["Content-Length"] = len(content) if length is None else length
    for name, value in {"Access-Control-Allow-Origin": "*", **headers}.items():
        handler.send_header(name, value)
    handler.end_headers()
    handler.wfile.write(content)


class Handler(BaseHTTPRequestHandler):
    """The server's `instead` maps a file's name to a function that answers for it."""

    def do_GET(self):
        path = self.server.files[self.path.removeprefix("/stored")]
        if self.path in self.server.files:
            send(self, b"", status=302, Location=f"/stored{self.path}")
        elif path.name in self.server.instead:
            self.server.instead[path.name](self, path.read_bytes())
        else:
            send(self, b"", path.stat().st_size)
            with path.open("rb") as file:
                shutil.copyfileobj(file, self.wfile)

    def log_request(self, code, size=None):
        self.server.requests.append((self.command, self.path, self.headers))


class Hub(ThreadingHTTPServer):
    def __init__(self, folders, models):
        """`folders` has the files of each model. The page is told of `models`."""
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.folders, self.listing = folders, models_json(models, hub=self.address)
        self.requests, self.instead = [], {}
        self.files = {
            model.url(file, hub=""): folders[name] / file.name
            for name, model in models.items()
            for file in model.files
        }

    def handle_error(self, *_):
        """The page has cancelled a download."""

    def fetched(self):
        return [x.rpartition("/")[2] for _, x, _ in self.requests if x in self.files]

    @contextmanager
    def used_by(self, page):
        """The site's list of files names this server, and the page may ask it."""

        def check():
            page.events[:] = [x for x in page.events if self.address not in str(x)]
            type(page).check(page)

        page.ask("Network.clearBrowserCache")  # a page there has the stricter policy
        self.requests.clear()
        self.instead.clear()
        page.instead["models.json"] = lambda x: send(x, self.listing.encode())
        policy = site.POLICY.replace("'self'", f"'self' {self.address}")
        with patch.object(site, "POLICY", policy), patch.object(page, "check", check):
            yield self
            check()


@contextmanager
def serving(folders, models=MODELS):
    with Hub(folders, models) as hub:
        Thread(target=hub.serve_forever, daemon=True).start()
        try:
            yield hub
        finally:
            hub.shutdown()


def pinned(model, folder):
    """The model with the sizes and the hashes of that folder's files."""

    def of(file):
        content = (folder / file.name).read_bytes()
        digest = hashlib.sha256(content).hexdigest()
        return file._replace(size=len(content), sha256=digest)

    return replace(model, files=tuple(map(of, model.files)))


class Talking:
    """What a reader does with one model's two boxes."""

    def __init__(self, page, model=None):
        self.page = page
        self.holder = f"[data-talk={model}]" if model else "[data-demo-of]"
        page.until(lambda: self.seen(".consent .about"))

    def seen(self, selector):
        return self.page.visible(f"{self.holder} {selector}")

    def click(self, selector):
        self.page.until(lambda: self.seen(selector))
        self.page.click(f"{self.holder} {selector}")

    def transferred(self):
        """The status and any message, once the files have come or failed to."""
        status, ends = (
            ".consent [role=status]",
            {"Done.", "Did not finish.", "Cancelled."},
        )
        self.page.until(lambda: ends & {*self.seen(status)})
        self.page.until(lambda: not self.seen(".cancel"))
        return " ".join(self.seen(status) + self.seen(".consent .error"))

    def download(self):
        self.click(".download")
        return self.transferred()

    def choose(self, *files):
        self.page.each(f"{self.holder} .consent [role=status]", "e.replaceChildren()")
        self.page.choose(f"{self.holder} [type=file]", *files)
        return self.transferred()

    def begin(self, question):
        self.page.each(f"{self.holder} .box input", "(e.focus(), e.select())")
        self.page.ask("Input.insertText", text=question)
        self.page.press("Enter")

    def is_running(self):
        return bool(self.seen(".talk .stop"))

    def finish(self):
        """The status."""
        self.page.until(lambda: not self.is_running())
        return "".join(self.seen(".talk [role=status]"))

    def ask(self, question):
        """The answers so far."""
        self.begin(question)
        self.finish()
        return self.page.each(f"{self.holder} .answer")
