"""Headless Chromium with a real pointer and keyboard, and with no network.

It speaks the DevTools protocol: JSON messages, each ended by a zero byte, on two pipes.
"""

import itertools
import json
import os
import shutil
import subprocess
import threading

from . import missing

FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--no-sandbox",  # which cannot start as root; the pages are the tests' own
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-features=IsolateSandboxedIframes",  # so that one session sees the frames
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
KEYS = {"Tab": 9, "ArrowDown": 40}
PATIENCE = 180  # seconds for one answer


class Browser:
    def __init__(self, profile):
        program = shutil.which("chromium") or shutil.which("chromium-browser")
        if not program or os.name != "posix":
            missing("Chromium")
        pipes = 'exec "$@" 3<&0 4>&1 </dev/null >&2'  # it reads 3 and writes 4
        line = ["sh", "-c", pipes, "sh", program, *FLAGS, f"--user-data-dir={profile}"]
        self.process = subprocess.Popen(
            line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
        )
        self.numbers, self.unread = itertools.count(1), b""
        self.events, self.session = [], {}
        tab = self.ask("Target.createTarget", url="about:blank")
        self.session = self.ask("Target.attachToTarget", flatten=True, **tab)
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.ask(f"{domain}.enable")
        self.ask("Emulation.setFocusEmulationEnabled", enabled=True)
        self.resize(800, 1200)

    def close(self):
        self.process.stdin.close()  # at which it quits
        try:
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            self.process.stdout.close()

    def receive(self):
        watchdog = threading.Timer(PATIENCE, self.process.kill)
        watchdog.start()
        try:
            while b"\0" not in self.unread:
                more = self.process.stdout.read(65536)
                assert more, "Chromium has quit, or did not answer"
                self.unread += more
        finally:
            watchdog.cancel()
        message, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(message))
        return self.events[-1]

    def ask(self, method, **params):
        request = {"id": next(self.numbers), "method": method, "params": params}
        self.process.stdin.write(json.dumps(request | self.session).encode() + b"\0")
        while (answer := self.receive()).get("id") != request["id"]:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def seen(self, method):
        """The events of that kind since the page was opened."""
        return [e["params"] for e in self.events if e.get("method") == method]

    def resize(self, width, height):
        screen = {"deviceScaleFactor": 1, "mobile": False}
        self.ask(
            "Emulation.setDeviceMetricsOverride", width=width, height=height, **screen
        )

    def open(self, path):
        self.point(0, 0)
        self.events.clear()
        self.ask("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def run(self, script, frame=None):
        """The script's value, in the page or in its frame of that number."""
        where = {}
        if frame is not None:
            frames = self.ask("Page.getFrameTree")["frameTree"]["childFrames"]
            id = frames[frame]["frame"]["id"]
            world = self.ask("Page.createIsolatedWorld", frameId=id)
            where = {"contextId": world["executionContextId"]}
        answer = self.ask(
            "Runtime.evaluate", expression=script, returnByValue=True, **where
        )
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def each(self, selector, expression="e.textContent", frame=None):
        """The expression's value for each element e that the selector finds."""
        found = f"[...document.querySelectorAll({selector!r})]"
        return self.run(f"{found}.map(e => {expression})", frame)

    def point(self, x, y):
        self.ask("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)

    def press(self, key):
        code = {"key": key, "windowsVirtualKeyCode": KEYS[key]}
        for kind in ("rawKeyDown", "keyUp"):
            self.ask("Input.dispatchKeyEvent", type=kind, **code)
