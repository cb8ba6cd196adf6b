"""Headless Firefox, driven by WebDriver BiDi, since Debian has no geckodriver."""

import base64
import json
import os
import shutil
import socket
import subprocess

import websocket

from browser import NOTE_LABELS, Picture
from harness import PATIENCE_S, free_port, wait_until
from operator_rigs import is_listening


def preferences(dead_port):
    """Whatever is not for loopback goes to a proxy that is not there, and no name is looked up."""
    return {
        "network.proxy.type": 1,
        **{f"network.proxy.{kind}": "127.0.0.1" for kind in ("http", "ssl", "socks")},
        **{f"network.proxy.{kind}_port": dead_port for kind in ("http", "ssl", "socks")},
        "network.proxy.failover_direct": False,
        "network.proxy.allow_bypass": False,
        "network.dns.disabled": True,
        "network.trr.mode": 5,
        "network.captive-portal-service.enabled": False,
        "network.connectivity-service.enabled": False,
        "ui.systemUsesDarkTheme": 1,
    }


class Firefox:
    def __init__(self, folder):
        program = shutil.which("firefox-esr")
        assert program, "Firefox is missing: run scripts/test --full"
        self.dead_end = socket.socket()  # Bound but not listening, so it refuses everybody.
        self.dead_end.bind(("127.0.0.1", 0))
        profile, port = folder / "firefox", free_port()
        profile.mkdir()
        pairs = preferences(self.dead_end.getsockname()[1]).items()
        lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in pairs]
        (profile / "user.js").write_text("".join(lines))
        flags = ["--headless", "--no-remote", "--profile", profile, "--remote-debugging-port"]
        # With the first, Firefox ends rather than connect to anything but loopback.
        env = {"MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1", "HOME": str(folder)}
        with open(folder / "firefox.log", "wb") as log:
            self.process = subprocess.Popen(
                [program, *flags, str(port)],
                env={"PATH": os.environ["PATH"], **env},
                stdout=log,
                stderr=log,
            )
        self.port, self.socket, self.commands, self.errors = port, None, 0, []

    def connect(self):
        wait_until(lambda: is_listening(self.port), "Firefox")
        options = {"timeout": PATIENCE_S, "http_no_proxy": ["127.0.0.1"], "suppress_origin": True}

        def is_connected():
            try:
                url = f"ws://127.0.0.1:{self.port}/session"
                self.socket = websocket.create_connection(url, **options)
            except websocket.WebSocketBadStatusException:  # It listens before it is ready.
                return False
            return True

        wait_until(is_connected, "its session")
        self.command("session.new", capabilities={})
        self.command("session.subscribe", events=["log.entryAdded"])
        self.command("script.addPreloadScript", functionDeclaration=f"() => {{{NOTE_LABELS}}}")
        self.context = self.command("browsingContext.create", type="tab")["context"]
        size = {"width": 1280, "height": 800}
        self.command("browsingContext.setViewport", context=self.context, viewport=size)

    def command(self, method, **parameters):
        self.commands += 1
        self.socket.send(json.dumps({"id": self.commands, "method": method, "params": parameters}))
        while (message := json.loads(self.socket.recv())).get("id") != self.commands:
            if message["params"].get("level") == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def open(self, url):
        self.command("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def value(self, expression):
        keys = {"target": {"context": self.context}, "awaitPromise": False}
        done = self.command("script.evaluate", expression=f"JSON.stringify({expression})", **keys)
        assert done["type"] == "success", done
        return json.loads(done["result"]["value"])

    def await_text(self, name, text):
        expression = f"(document.getElementById('{name}') || {{}}).textContent || ''"
        wait_until(lambda: text in self.value(expression), f"{text!r} in #{name}")

    def picture(self, condition):
        def take():
            url, labels = self.value("[plot.toDataURL(), labels]")
            picture = labels and Picture(base64.b64decode(url.partition(",")[2]), labels)
            return picture and condition(picture) and picture

        return wait_until(take, "the picture")

    def act(self, kind, *actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self.command("input.performActions", context=self.context, actions=[source])

    def keys(self, text):
        self.act(
            "key", *[{"type": f"key{way}", "value": c} for c in text for way in ("Down", "Up")]
        )

    def point(self, x, y):
        """From the canvas to the window."""
        corner = self.value("plot.getBoundingClientRect()")
        return {"x": round(corner["x"] + x), "y": round(corner["y"] + y)}

    def drag(self, *path):
        first, *rest = [{"type": "pointerMove", **self.point(*place)} for place in path]
        down, up = [{"type": f"pointer{way}", "button": 0} for way in ("Down", "Up")]
        self.act("pointer", first, down, *rest, up)

    def close(self):
        if self.socket:
            self.socket.close()
        self.process.kill()
        self.process.wait()
        self.dead_end.close()
