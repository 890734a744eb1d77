"""The book's site, served below a path and read in a browser. `make book` builds it."""

import json
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from tempfile import TemporaryDirectory
from threading import Thread

from . import ROOT, missing
from .browser import Browser

SITE, BELOW = ROOT / "site", "/some/course"
# The browser reports any request to another host, also one that a worker makes.
POLICY = "default-src 'self' blob: data: 'unsafe-inline' 'unsafe-eval'; report-uri /"


class Reader(Browser):
    def __init__(self, profile, address, faults):
        super().__init__(profile)
        self.address, self.faults = address, faults

    def visit(self, page):
        self.check()
        self.open(f"{self.address}/{page}")

    def check(self):
        assert self.faults == []
        assert self.seen("Runtime.exceptionThrown") + self.seen("Log.entryAdded") == []
        assert self.seen("Runtime.consoleAPICalled") == []
        for event in self.seen("Network.requestWillBeSent"):
            assert event["request"]["url"].startswith((self.address, "blob:", "data:"))

    def write(self, code, panel=0):
        """Replace the text in that panel's editor."""
        self.click(".panel textarea", panel)
        self.run("document.activeElement.select()")
        self.ask("Input.insertText", text=code)

    def outputs(self):
        """What each panel has printed, once Python has finished."""
        self.until(lambda: not self.each(".panel .action:disabled"))
        return self.each(".panel .output")

    def press_button(self, name, panel=0):
        self.click(f".panel .{name}", panel)
        return self.outputs()[panel]

    def keep(self, key, text):
        """As if the reader had typed it on an earlier day."""
        self.run(f"localStorage.setItem('{BELOW}/{key}', {json.dumps(text)})")


@contextmanager
def reader():
    if not (SITE / "index.html").exists():
        missing("The site")
    faults = []

    class Handler(SimpleHTTPRequestHandler):
        def translate_path(self, path):
            self.directory = str(SITE if path.startswith(BELOW) else SITE / "nowhere")
            return super().translate_path(path.removeprefix(BELOW))

        def end_headers(self):
            self.send_header("Content-Security-Policy", POLICY)
            super().end_headers()

        def log_request(self, code, size=None):
            if code >= 400:  # a missing file, or a report
                faults.append(self.requestline)

    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server,
        TemporaryDirectory(ignore_cleanup_errors=True) as profile,
    ):
        Thread(target=server.serve_forever, daemon=True).start()
        page = Reader(profile, f"http://127.0.0.1:{server.server_port}{BELOW}", faults)
        try:
            yield page
            page.check()
        finally:
            page.close()
            server.shutdown()
