"""What the tests of `spectrad live` and of the page's commands share."""

import http.client
import json
import re
from contextlib import closing, suppress
from urllib.parse import urlencode, urlsplit

from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.common.keys import Keys

from harness import PATIENCE_S, Daemon, free_port, wait_until

TOKEN = "s3cret+token/of=24_bytes"

# The daemon does not count this as loopback, although no other machine can reach it.
OFF_LOOPBACK = "[::ffff:127.0.0.1]"


class Hand:
    """Gives the page's commands, as its script does."""

    def __init__(self, port, token=None, host="127.0.0.1"):
        self.host, self.port = host, port
        self.headers = {"X-Spectrad-Token": token} if token else {}

    def request(self, method, path, body=None, headers=()):
        """The response, with its `data`. A header that is None is left out."""
        headers = {k: v for k, v in {**self.headers, **dict(headers)}.items() if v is not None}
        connection = http.client.HTTPConnection(self.host, self.port, timeout=PATIENCE_S)
        with closing(connection):
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            response.data = response.read()
        return response

    def post(self, command, headers=(), **fields):
        body = json.dumps({"command": command, **fields})
        headers = {"Content-Type": "application/json", **dict(headers)}
        return self.request("POST", "/control", body, headers)

    def ask(self, command, **fields):
        response = self.post(command, **fields)
        assert response.status == 200, response.data
        return json.loads(response.data)

    def do(self, command, **fields):
        reply = self.ask(command, **fields)
        assert reply["ok"], reply
        return reply

    def refusal(self, command, **fields):
        """Its cause. It must have changed nothing."""
        before = self.dials()
        reply = self.ask(command, **fields)
        assert not reply["ok"] and self.dials() == before, reply
        return reply["error"]

    def offer(self):
        return json.loads(self.request("GET", "/control").data)

    def dials(self):
        return {dial["pipeline"]: dial for dial in self.offer()["pipelines"]}

    def clip(self, name, pipeline="test", headers=(), method="GET"):
        query = urlencode({"pipeline": pipeline, "name": name})
        return self.request(method, f"/clip?{query}", headers=headers)

    def await_spectra(self, pipeline="test"):
        pattern = rb'spectra_total{pipeline="%s"} [1-9]' % pipeline.encode()
        wait_until(lambda: re.search(pattern, self.request("GET", "/metrics").data), "spectra")
        return self


class Live:
    """A running `spectrad live`, whose user has the program's folder for a home."""

    def __init__(self, program, *arguments, listen=None):
        at_home(program)
        log = program.folder / f"daemon{len(program.daemons)}.log"
        flags = ["--listen", listen or free_port(), "--set", "compute.backend=cpu", *arguments]
        self.daemon = Daemon([*program.command, "live", *map(str, flags)], program.env, log)
        program.daemons.append(self.daemon)
        self.daemon.await_log("\npage ")
        self.url = re.search(r"^page +(\S+)", self.daemon.log, re.M)[1]
        self.port = urlsplit(self.url).port
        self.token = self.url.partition("#token=")[2]
        host = urlsplit(self.url).hostname.removeprefix("::ffff:")
        self.hand = Hand(self.port, self.token, host).await_spectra("live")


def at_home(program):
    """Gives the folder in which `live` then keeps its own."""
    program.env["HOME"] = str(program.folder / "home")
    program.env.pop("XDG_STATE_HOME", None)
    return program.folder / "home/.local/state/spectrad"


def enter(page, name, text):
    """Types over what a field of the tuner has."""
    wait_until(page[f"tuner-{name}"].is_displayed, f"the field {name}")
    page[f"tuner-{name}"].send_keys(Keys.CONTROL, "a", Keys.NULL, text, Keys.ENTER)


def await_value(page, name, text):
    script = f"""const field = document.getElementById("tuner-{name}");
        return document.getElementById("tuner").ariaBusy === "false" && field.value"""
    wait_until(lambda: page.script(script) == text, f"{text!r} in the tuner's {name}")


def await_peak(page, hz, within_hz):
    """As the picture describes itself."""

    def is_there():
        found = re.search(r"Peak: .*?([\d.]+) MHz", page["plot"].get_attribute("aria-label"))
        return found and abs(float(found[1]) * 1e6 - hz) <= within_hz

    wait_until(is_there, f"a peak at {hz} Hz")


def centre_on(page, hz):
    page.drag((page.picture().x_of(hz), 60))
    if page.is_phone:
        page.press("centre-here")


def press_text(page, part, text):
    """The first button that has the text, in a part of the page that may be redrawn meanwhile."""

    def press():
        with suppress(StaleElementReferenceException):
            for button in page.all(f"#{part} button"):
                if text in button.text:
                    page.hit(button)
                    return True

    wait_until(press, f"the button {text!r}")


def zoom_into(page, low_hz, high_hz):
    page.press("choose-band")
    picture = page.picture()
    page.drag(*[(picture.x_of(hz), 60) for hz in (low_hz, (low_hz + high_hz) / 2, high_hz)])
    press_text(page, "measures", "Open a zoom")
    wait_until(lambda: page.address().get("pipeline") == "zoom-1", "the zoom")
