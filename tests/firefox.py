"""Drives an ordinary Firefox, which Playwright cannot, through its own protocol, Marionette."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest


def _wait_until(condition, what):
    for _ in range(600):
        if condition():
            return
        time.sleep(0.1)
    pytest.fail(f"Firefox never got to {what}")


class Firefox:
    @classmethod
    @contextmanager
    def started(cls, profile):
        """Run a headless Firefox that keeps its files in the folder `profile`."""
        if not shutil.which("firefox-esr") and not os.environ.get("CI"):
            pytest.skip("needs firefox-esr on the PATH")
        (profile / "user.js").write_text('user_pref("marionette.port", 0);')
        port = profile / "MarionetteActivePort"
        line = ["firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", profile]
        with subprocess.Popen(line, env=os.environ | {"HOME": str(profile)}) as process:
            try:
                _wait_until(lambda: port.exists() and port.read_text(), "listening")
                address = ("127.0.0.1", int(port.read_text()))
                with socket.create_connection(address, 90) as link, link.makefile("rwb") as stream:
                    yield cls(stream)
            finally:
                process.kill()

    def __init__(self, stream):
        self._stream = stream
        self._receive()  # its greeting
        self._send("NewSession")

    def open_tab(self, address):
        tab = self._send("NewWindow", type="tab")["handle"]
        self.go(tab, address)
        return tab

    def go(self, tab, address):
        self.command(tab, "Navigate", url=address)

    def command(self, tab, name, **arguments):
        self._send("SwitchToWindow", handle=tab)
        return self._send(name, **arguments)

    def evaluate(self, tab, expression):
        # Only the page's own `eval` can see the constants of its scripts.
        script = "return window.eval(arguments[0])"
        return self.command(tab, "ExecuteScript", script=script, args=[expression])["value"]

    def wait_for(self, tab, expression):
        _wait_until(lambda: self.evaluate(tab, expression), expression)

    def _send(self, name, **arguments):
        message = json.dumps([0, 1, f"WebDriver:{name}", arguments]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert not error, error
        return result

    def _receive(self):
        """Read one message, which is its length, a colon and then JSON."""
        length = b""
        while (byte := self._stream.read(1)).isdigit():
            length += byte
        return json.loads(self._stream.read(int(length)))
