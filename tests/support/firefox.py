"""Headless Firefox with a real pointer and keyboard. It cannot look up any host's name.

It speaks Marionette, Firefox's form of WebDriver: a length, a colon, and a JSON list.
"""

import json
import shutil
import socket
import subprocess
from pathlib import Path

from . import missing
from .browser import PATIENCE, Page

SETTINGS = {
    "marionette.port": 0,  # any free one
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "browser.download.folderList": 2,  # the folder that we name
    "browser.download.alwaysOpenPanel": False,
    "browser.startup.page": 0,
    "dom.ipc.processPrelaunch.enabled": False,
    "dom.storageManager.prompt.testing": True,  # as if the reader pressed Allow
    "dom.storageManager.prompt.testing.allow": True,
}
KEYS = {"Tab": "\ue004", "Enter": "\ue006", "Shift": "\ue008", "Control": "\ue009"}
KEYS |= {"Escape": "\ue00c", "End": "\ue010", "Home": "\ue011"}


class Firefox(Page):
    def __init__(self, profile):
        if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
            missing("Firefox")
        settings = SETTINGS | {"browser.download.dir": f"{profile}/downloads"}
        lines = [f'user_pref("{k}", {json.dumps(v)});' for k, v in settings.items()]
        Path(profile, "user.js").write_text("\n".join(lines), "utf-8")
        line = [program, "--headless", "--marionette", "--no-remote", "--profile"]
        self.process = subprocess.Popen([*line, profile], stdout=subprocess.DEVNULL)
        port = Path(profile, "MarionetteActivePort")
        number = int(self.until(lambda: port.exists() and port.read_text("utf-8")))
        self.socket = socket.create_connection(("127.0.0.1", number), PATIENCE)
        self.stream = self.socket.makefile("rb")
        self.receive()  # its greeting
        self.ask("NewSession")

    def close(self):
        self.stream.close()
        self.socket.close()
        self.process.terminate()
        self.process.wait(PATIENCE)

    def receive(self):
        length = b""
        while (byte := self.stream.read(1)) != b":":
            assert byte, "Firefox has quit"
            length += byte
        return json.loads(self.stream.read(int(length)))

    def ask(self, command, **params):
        message = json.dumps([0, 0, f"WebDriver:{command}", params]).encode()
        self.socket.sendall(b"%d:%s" % (len(message), message))
        _, _, error, result = self.receive()
        assert not error, error
        return result

    def open(self, address):
        self.ask("Navigate", url=address)

    def back(self):
        self.ask("Back")

    def run(self, script, frame=None):
        script = f"return window.eval({json.dumps(script)})"
        return self.ask("ExecuteScript", script=script, args=[])["value"]

    def choose(self, selector, *files):
        found = self.ask("FindElement", using="css selector", value=selector)["value"]
        self.ask(
            "ElementSendKeys", id=[*found.values()][0], text="\n".join(map(str, files))
        )

    def perform(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self.ask("PerformActions", actions=[source])
        self.ask("ReleaseActions")  # or two clicks in a row would be a double click

    def click(self, selector, number=0):
        x, y = map(round, self.middle_of(selector, number))
        press = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self.perform("pointer", [{"type": "pointerMove", "x": x, "y": y}, *press])

    def press(self, *keys):
        for keystroke in keys:
            held = [KEYS.get(key, key) for key in keystroke.split("+")]
            down = [{"type": "keyDown", "value": key} for key in held]
            self.perform("key", down + [{"type": "keyUp", "value": k} for k in held])
