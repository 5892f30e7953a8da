"""A real Chromium, driven over its debugging pipe."""

import base64
import json
import os
import shutil
import subprocess

import pytest

FLAGS = ("--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--no-first-run")


class Browser:
    """`events` are all that the page has reported since it was opened."""

    def __init__(self, profile):
        program = next(
            filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
        )
        if program is None or os.name != "posix":
            pytest.skip("Chromium is not on the PATH")
        # Chromium reads commands from descriptor 3 and answers on 4.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 1>&2', "sh", program, *FLAGS, "--remote-debugging-pipe"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self._process = subprocess.Popen([*command, f"--user-data-dir={profile}", "about:blank"], **pipes)
        self._sent, self._unread, self._session, self._tab, self.events = 0, b"", {}, None, []

    def close(self):
        self._process.stdin.write(b'{"id": 0, "method": "Browser.close"}\0')
        self._process.communicate(timeout=60)

    def _message(self):
        while b"\0" not in self._unread:
            self._unread += (received := self._process.stdout.read1(1 << 20))
            assert received, "Chromium has ended"
        message, self._unread = self._unread.split(b"\0", 1)
        self.events.append(json.loads(message))
        return self.events[-1]

    def send(self, method, **params):
        self._sent += 1
        message = {"id": self._sent, "method": method, "params": params} | self._session
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        self._process.stdin.flush()
        while (answer := self._message()).get("id") != self._sent:
            pass
        assert "error" not in answer, answer
        return self.events.pop()["result"]

    def wait_for(self, method, **params):
        def fits(event):
            return event.get("method") == method and params.items() <= event["params"].items()

        while not (found := next(filter(fits, self.events), None)):
            self._message()
        self.events.remove(found)

    def open(self, page, width=1400, height=900):
        """In a new tab. Downloads go beside the page."""
        self._session = {}
        if self._tab:
            self.send("Target.closeTarget", targetId=self._tab)
        folder = str(page.absolute().parent)
        self.send("Browser.setDownloadBehavior", behavior="allow", downloadPath=folder, eventsEnabled=True)
        self._tab = self.send("Target.createTarget", url="about:blank")["targetId"]
        self._session = self.send("Target.attachToTarget", targetId=self._tab, flatten=True)
        for domain in ("Page", "Runtime", "Network"):
            self.send(f"{domain}.enable")
        self.send(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )
        self.events.clear()
        self.send("Page.navigate", url=page.absolute().as_uri())
        self.wait_for("Page.loadEventFired")

    def value(self, script):
        answer = self.send("Runtime.evaluate", expression=script, awaitPromise=True, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def press(self, *keys):
        for key in keys:
            codes = {"windowsVirtualKeyCode": {"Escape": 27, "Tab": 9, "ArrowRight": 39}.get(key, 0)}
            for kind in ("keyDown", "keyUp"):
                shift = 8 * (len(key) == 1 and key.isupper())
                self.send("Input.dispatchKeyEvent", type=kind, key=key, modifiers=shift, **codes)

    def click(self, x, y):
        for kind in ("mousePressed", "mouseReleased"):
            self.send("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def screenshot(self):
        return base64.b64decode(self.send("Page.captureScreenshot")["data"])
