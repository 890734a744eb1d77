"""The book's site, served below a path and read in a browser. `make book` builds it."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import closing, contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

from . import ROOT, missing
from .browser import Browser
from .firefox import Firefox

SITE, BELOW = ROOT / "site", "/some/course"
# The browser reports any request to another host, also one that a worker makes.
POLICY = "default-src 'self' blob: data: 'unsafe-inline' 'unsafe-eval'; report-uri /"

# A panel's code. CodeMirror puts only the visible lines into the page.
CODE = """e.querySelector('.cm-content')?.cmTile.view.state.doc.toString()
    ?? [...e.querySelectorAll('pre')].find(x => x.checkVisibility()).textContent"""
PASTE = """void document.activeElement.dispatchEvent(Object.assign(
    new Event('paste', {bubbles: true}), {clipboardData: {getData: () => %s}}))"""
PANELS = ".panel:has(> .plain)"  # those with code


class Reading:
    """What a reader does, in either browser. `panel` counts the panels of a page."""

    def visit(self, page):
        self.check()
        self.open(f"{self.address}/{page}")
        self.until(lambda: not self.each("[data-task]:not(:has(.cm-editor, .edit))"))

    def check(self):
        """Nothing has gone wrong unseen."""

    def code(self):
        """Of every panel."""
        return self.each(PANELS, CODE)

    def write(self, code, panel=0):
        """Open that panel's editor, and paste over all its text."""
        editor = "e.querySelector('.cm-content')"
        if not self.each(PANELS, f"!!{editor}")[panel]:
            self.click(".panel .edit", panel)
            self.until(lambda: self.each(PANELS, f"!!{editor}")[panel])
        self.each(
            PANELS,
            f"e === document.querySelectorAll({PANELS!r})[{panel}] && {editor}.focus()",
        )
        self.press("Control+a")
        self.run(PASTE % json.dumps(code))

    def outputs(self):
        """What each panel has printed, once Python has finished."""
        self.until(lambda: not self.each(".panel .stop:not([hidden])"))
        return self.each(".panel:not(.consent, .talk) .output")

    def press_button(self, name, panel=0):
        self.click(f".panel .{name}", panel)
        return self.outputs()[panel]

    def visible(self, selector):
        """The texts of those elements that the selector finds and a reader can see."""
        return [
            x for x in self.each(selector, "e.checkVisibility() && e.textContent") if x
        ]

    def keep(self, key, text):
        """As if the reader had typed it on an earlier day."""
        piece = {"text": text, "time": 1, "skipped": False, "versions": [], "format": 1}
        self.store({f"#{key}": json.dumps(piece)})

    def store(self, items):
        for key, value in items.items():
            self.run(f"localStorage.setItem('{BELOW}/{key}', {json.dumps(value)})")
        self.run("dispatchEvent(new Event('storage'))")

    def work(self):
        """Every piece in the store, by its key."""
        return self.run(f"{self.module('store.js')}.then(store => store.everything())")

    def loaded(self):
        """The addresses of the page's scripts, pictures and so on."""
        return self.run("performance.getEntriesByType('resource').map(e => e.name)")

    def module(self, name):
        """JavaScript that imports the page's own copy of that script."""
        [address] = [x for x in self.loaded() if f"/{name}?" in x]
        return f"import({address!r})"

    def downloaded(self, name):
        """The file, once it has arrived."""
        path = self.downloads / name
        self.until(lambda: path.exists() and path.stat().st_size)
        return path

    def bring_in(self, *files):
        """Import on the progress page. Returns the status and the report."""
        self.run("document.querySelector('[role=status]').textContent = ''")
        self.choose("input[type=file]", *files)
        self.until(lambda: self.each("[role=status]")[0])
        report = self.outputs()[0]
        return self.each("[role=status]")[0], report


class Reader(Reading, Browser):
    def __init__(self, profile, server):
        super().__init__(profile)
        self.address = f"http://127.0.0.1:{server.server_port}{BELOW}"
        self.faults, self.instead = server.faults, server.instead
        self.downloads = Path(profile, "downloads")
        folder = {"downloadPath": str(self.downloads)}
        tab, self.session = self.session, {}  # or it would end with this tab
        self.ask("Browser.setDownloadBehavior", behavior="allow", **folder)
        self.session = tab

    def check(self):
        faults = self.faults + self.seen("Runtime.exceptionThrown")
        faults += self.seen("Log.entryAdded") + self.seen("Runtime.consoleAPICalled")
        assert not faults, faults
        for event in self.seen("Network.requestWillBeSent"):
            assert event["request"]["url"].startswith((self.address, "blob:", "data:"))

    def forgive(self):
        """Forget the failures that the test has caused on purpose."""
        self.faults.clear()
        self.events.clear()

    def start_again(self):
        """One tab and an empty store. The browser's cache stays, which saves time."""
        self.back_to_one_tab()
        self.instead["blank.html"] = blank_page
        self.open(f"{self.address}/blank.html")
        self.run("sessionStorage.clear()")
        origin = self.address.removesuffix(BELOW)
        self.ask("Storage.clearDataForOrigin", origin=origin, storageTypes="all")
        shutil.rmtree(self.downloads, ignore_errors=True)
        self.instead.clear()
        self.forgive()


class FirefoxReader(Reading, Firefox):
    def __init__(self, profile, address):
        super().__init__(profile)
        self.address, self.downloads = address, Path(profile, "downloads")


def blank_page(handler):
    """It names an icon, or the browser would ask for /favicon.ico in the next test."""
    handler.send_response(200)
    handler.send_header("Content-Type", "text/html")
    handler.end_headers()
    handler.wfile.write(b'<!doctype html><link rel="icon" href="data:,">')


class Handler(SimpleHTTPRequestHandler):
    """The server's `instead` maps a file's name to a function that answers for it."""

    def do_GET(self):
        name = self.path.partition("?")[0].rpartition("/")[2]
        self.server.instead.get(name, SimpleHTTPRequestHandler.do_GET)(self)

    def translate_path(self, path):
        self.directory = str(SITE if path.startswith(BELOW) else SITE / "nowhere")
        return super().translate_path(path.removeprefix(BELOW))

    def end_headers(self):
        self.send_header("Content-Security-Policy", POLICY)
        super().end_headers()

    def log_request(self, code, size=None):
        if code >= 400:  # a missing file, or a report
            self.server.faults.append(self.requestline)


@contextmanager
def reader():
    if not (SITE / "index.html").exists():
        missing("The site")
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server,
        TemporaryDirectory(ignore_cleanup_errors=True) as profile,
    ):
        server.faults, server.instead = [], {}
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            with closing(Reader(profile, server)) as page:
                yield page
                page.check()
        finally:
            server.shutdown()


# The file types are those that nginx comes with. The rest keeps it in our folder.
NGINX = """
daemon off; master_process off; pid nginx.pid; error_log error.log;
events {{}}
http {{
    include /etc/nginx/mime.types;
    default_type application/octet-stream;
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
    uwsgi_temp_path .; scgi_temp_path .;
    server {{ listen 127.0.0.1:{port}; location {below}/ {{ alias "{site}/"; }} }}
}}
"""


@contextmanager
def nginx(folder):
    """Serves the site, and gives its address."""
    program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if not (program and Path("/etc/nginx/mime.types").exists()):
        missing("nginx")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = NGINX.format(port=port, below=BELOW, site=SITE)
    (folder / "nginx.conf").write_text(settings, "utf-8")
    line = [program, "-p", folder, "-c", "nginx.conf", "-e", "error.log"]
    with subprocess.Popen(line) as process:
        try:
            while not (folder / "nginx.pid").exists():  # it is listening by then
                assert process.poll() is None, "nginx did not start"
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}{BELOW}"
        finally:
            process.terminate()
