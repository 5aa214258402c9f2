# SPDX-License-Identifier: GPL-2.0
"""One tab of a headless Chromium, driven by the DevTools protocol over a pair of pipes."""
import base64
import fcntl
import json
import os
import pathlib
import subprocess
import tempfile
import time

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--host-resolver-rules=MAP localhost 127.0.0.1, MAP * ~NOTFOUND",
         "--remote-debugging-pipe",
         # speedscope draws with WebGL.
         "--enable-unsafe-swiftshader"]
PATIENCE = 180


class Browser:
    def __init__(self):
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        commands, self.commands = os.pipe()
        self.answers, answers = os.pipe()

        def connect():
            ends = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 5) for end in (commands, answers)]
            os.dup2(ends[0], 3)
            os.dup2(ends[1], 4)

        # As root it does not start with its sandbox.
        self.process = subprocess.Popen(
            ["chromium", *FLAGS, *["--no-sandbox"] * (os.geteuid() == 0),
             f"--user-data-dir={self.profile.name}"], preexec_fn=connect, close_fds=False,
            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        os.close(commands)
        os.close(answers)
        self.unread, self.serial, self.session, self.events = b"", 0, {}, []
        tab = self.ask("Target.createTarget", url="about:blank")
        self.session = self.ask("Target.attachToTarget", flatten=True, **tab)
        self.ask("Page.enable")
        self.ask("Page.bringToFront")
        self.ask("Runtime.enable")
        self.resize(1200, 400)

    def close(self):
        os.close(self.commands)
        self.process.terminate()
        self.process.wait()
        os.close(self.answers)
        self.profile.cleanup()

    def receive(self):
        while b"\0" not in self.unread:
            more = os.read(self.answers, 1 << 20)
            assert more, "Chromium has ended"
            self.unread += more
        message, self.unread = self.unread.split(b"\0", 1)
        return json.loads(message)

    def ask(self, method, **parameters):
        self.serial += 1
        request = dict(id=self.serial, method=method, params=parameters, **self.session)
        os.write(self.commands, json.dumps(request).encode() + b"\0")
        while (message := self.receive()).get("id") != self.serial:
            self.events.append(message)
        assert "error" not in message, message
        return message["result"]

    def resize(self, width, height):
        self.ask("Emulation.setDeviceMetricsOverride", width=width, height=height,
                 deviceScaleFactor=1, mobile=False)

    def open(self, url):
        for page in ("about:blank", url):
            self.events = []
            self.ask("Page.navigate", url=page)
            while not self.seen("Page.loadEventFired"):
                self.events.append(self.receive())

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def value(self, expression):
        answer = self.ask("Runtime.evaluate", expression=expression, returnByValue=True,
                          awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def wait_for(self, expression):
        deadline = time.monotonic() + PATIENCE
        while not self.value(expression):
            assert not self.seen("Runtime.exceptionThrown"), self.seen("Runtime.exceptionThrown")
            assert time.monotonic() < deadline, expression
            time.sleep(0.1)

    def click(self, x, y):
        for kind in ("mousePressed", "mouseReleased"):
            self.ask("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def screenshot(self, path):
        pathlib.Path(path).write_bytes(base64.b64decode(self.ask("Page.captureScreenshot")["data"]))
