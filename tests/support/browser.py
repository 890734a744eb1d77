"""Headless Chromium with a real pointer and keyboard, and with no outside network.

It speaks the DevTools protocol: JSON messages, each ended by a zero byte, on two pipes.
"""

import itertools
import json
import os
import re
import shutil
import subprocess
import threading
import time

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
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
KEYS = {"Tab": 9, "Enter": 13, "Escape": 27, " ": 32, "End": 35, "Home": 36}
KEYS |= {"ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}
KEYS |= {"PageUp": 33, "PageDown": 34}
MODIFIERS = {"Alt": 1, "Control": 2, "Shift": 8}
PATIENCE = 180  # seconds for one answer


class Page:
    """What works in any browser that can `run` a script."""

    def until(self, f):
        """f's first value that is true."""
        start = time.monotonic()
        while not (value := f()):
            waited = time.monotonic() - start
            assert waited < PATIENCE, "It never happened."
            time.sleep(min(0.05 + waited / 20, 0.5))  # asking costs the browser time
        return value

    def each(self, selector, expression="e.textContent", frame=None):
        """The expression's value for each element e that the selector finds."""
        found = f"[...document.querySelectorAll({selector!r})]"
        return self.run(f"{found}.map(e => {expression})", frame)

    def middle_of(self, selector, number=0, frame=None):
        """Where that element is, once it has been scrolled into sight."""
        box = "getBoundingClientRect().toJSON()"
        found = f"document.querySelectorAll({selector!r})[{number}]"
        how = "{block: 'center', inline: 'center', behavior: 'instant'}"
        self.run(f"{found}.scrollIntoView({how})", frame)
        inner = self.run(f"{found}.{box}", frame)
        around = {"x": 0, "y": 0}
        if frame is not None:
            around = self.each("iframe", f"e.{box}")[frame]
        return [
            around[start] + inner[start] + inner[size] / 2
            for start, size in [("x", "width"), ("y", "height")]
        ]


class Browser(Page):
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
        self.events, self.tabs, self.sessions = [], [], []
        self.new_tab()

    def new_tab(self):
        """Goes to a new tab. To go back to this one, set `session` to what it was."""
        self.session = {}
        self.tabs.append(self.ask("Target.createTarget", url="about:blank"))
        self.attach()

    def attach(self):
        self.session = self.ask("Target.attachToTarget", flatten=True, **self.tabs[-1])
        self.sessions.append(self.session)
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.ask(f"{domain}.enable")
        self.ask("Emulation.setFocusEmulationEnabled", enabled=True)
        self.resize(800, 1200)

    def back_to_one_tab(self):
        """A new session forgets the old one's settings. A new tab is slower."""
        self.session = {}
        while self.sessions:
            self.ask("Target.detachFromTarget", **self.sessions.pop())
        while self.tabs[1:]:
            self.ask("Target.closeTarget", **self.tabs.pop())
        self.attach()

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
        if self.events[-1].get("method") == "Page.javascriptDialogOpening":
            self.send("Page.handleJavaScriptDialog", accept=True)
        return self.events[-1]

    def send(self, method, **params):
        request = {"id": next(self.numbers), "method": method, "params": params}
        self.process.stdin.write(json.dumps(request | self.session).encode() + b"\0")
        return request["id"]

    def ask(self, method, **params):
        number = self.send(method, **params)
        while (answer := self.receive()).get("id") != number:
            pass
        has_left = re.search(
            "navigated|context was destroyed", str(answer.get("error"))
        )
        if has_left and method == "Runtime.evaluate":  # as after history.back()
            return {"result": {"type": "undefined"}}
        assert "error" not in answer, answer
        return answer["result"]

    def seen(self, method):
        """The events of that kind since the page was opened."""
        return [e["params"] for e in self.events if e.get("method") == method]

    def resize(self, width, height, mobile=False):
        screen = {"deviceScaleFactor": 1, "mobile": mobile}
        self.ask(
            "Emulation.setDeviceMetricsOverride", width=width, height=height, **screen
        )

    def use_theme(self, name):
        theme = {"name": "prefers-color-scheme", "value": name}
        self.ask("Emulation.setEmulatedMedia", features=[theme])

    def open(self, address):
        """Another document than the present one."""
        self.point(0, 0)
        self.events.clear()
        self.ask("Page.navigate", url=address)
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def back(self):
        history = self.ask("Page.getNavigationHistory")
        entry = history["entries"][history["currentIndex"] - 1]
        self.events.clear()
        self.ask("Page.navigateToHistoryEntry", entryId=entry["id"])
        while not self.seen("Page.frameNavigated"):
            self.receive()
        self.until(lambda: self.run("document.readyState") == "complete")

    def choose(self, selector, *files):
        """Give files to an <input type="file">."""
        script = f"document.querySelector({selector!r})"
        element = self.ask("Runtime.evaluate", expression=script)["result"]["objectId"]
        self.ask("DOM.setFileInputFiles", files=[*map(str, files)], objectId=element)

    def run(self, script, frame=None):
        """The script's value, in the page or in its frame of that number."""
        where = {}
        if frame is not None:
            frames = self.ask("Page.getFrameTree")["frameTree"]["childFrames"]
            id = frames[frame]["frame"]["id"]
            world = self.ask("Page.createIsolatedWorld", frameId=id)
            where = {"contextId": world["executionContextId"]}
        how = {"returnByValue": True, "awaitPromise": True}
        answer = self.ask("Runtime.evaluate", expression=script, **how, **where)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def point(self, x, y):
        self.ask("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)

    def click(self, selector, number=0, frame=None, times=1):
        x, y = self.middle_of(selector, number, frame)
        self.point(x, y)
        for count in range(1, times + 1):
            for kind in ("mousePressed", "mouseReleased"):
                press = {"button": "left", "clickCount": count}
                self.ask("Input.dispatchMouseEvent", type=kind, x=x, y=y, **press)

    def tap(self, selector, number=0):
        x, y = self.middle_of(selector, number)
        for kind, fingers in [("touchStart", [{"x": x, "y": y}]), ("touchEnd", [])]:
            self.ask("Input.dispatchTouchEvent", type=kind, touchPoints=fingers)

    def press(self, *keys):
        """Each is a character or a key's name, such as Tab, or Shift+Tab."""
        for keystroke in keys:
            *held, key = keystroke.split("+") if keystroke != "+" else "+"
            code = {"key": key, "modifiers": sum(MODIFIERS[name] for name in held)}
            number = ord(key.upper()) if len(key) == 1 and key.isalnum() else 0
            code["windowsVirtualKeyCode"] = KEYS.get(key, number)
            text = {"Enter": "\r"}.get(key, key if len(key) == 1 and not held else "")
            self.ask("Input.dispatchKeyEvent", type="keyDown", text=text, **code)
            self.ask("Input.dispatchKeyEvent", type="keyUp", **code)
