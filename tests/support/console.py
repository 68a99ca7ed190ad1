"""A running terminal with its console, on stand-in webcams that show simulated frames."""

import http.client
import json
import re
import ssl
import threading
from contextlib import closing, contextmanager
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

from edge.daemon.cameras.rig import Cameras
from edge.daemon.front_ends import open_front_ends
from edge.daemon.run import watch
from edge.daemon.terminal import Terminal
from edge.operations.accounts import set_password
from edge.operations.control import ask
from support.acting import WALL, filmed
from support.showings import showing
from support.webcam import Bus

USER, PASSWORD = "ada", "correct horse battery"
NIGHT = WALL // 40


class Gate:
    """What stands before the cameras."""

    def __init__(self, site, monkeypatch, bands=("vis", "nir")):
        bus, self._pipeline = Bus(site.folder, monkeypatch), site.pipeline
        self.webcams = {band: bus.plug_in(band, WALL) for band in bands}
        for band, webcam in self.webcams.items():
            site.configure(f'[cameras.{band}]\ndriver = "v4l2"\npath = "{webcam.path}"')
        self.clear()

    def show(self, moment, frames=7):
        """A band that the moment lacks is dark."""
        film = filmed({band: moment.get(band, NIGHT) for band in self.webcams}, frames)
        for band, webcam in self.webcams.items():
            webcam.show(*(each[band] for each in film))

    def clear(self):
        grey = WALL[..., [1, 1, 1]]
        self.show({"vis": WALL, "nir": grey}, 2)

    def do_as_told(self, prompt, step, bands=("nir",)):
        number = 2 * (step + 1) + ("Second person" in prompt)
        medium = next((each for each in ("print", "screen") if each in prompt), None)
        shown = [showing(self._pipeline, number, medium, band) for band in bands]
        self.show({band: image for each in shown for band, image in each.items()})


@contextmanager
def serving(site):
    """The front ends, with no cameras. Yields the terminal."""
    with Terminal(site.config, site.pipeline, lambda _: None, False).running() as terminal:
        open_front_ends(terminal)
        yield terminal


@contextmanager
def watching(site):
    """The whole daemon, on a thread of this process."""
    stopping = threading.Event()
    with (
        serving(site) as terminal,
        closing(Cameras(site.config.cameras, terminal, False)) as cameras,
    ):
        steps = watch(terminal, cameras)
        thread = threading.Thread(target=lambda: any(stopping.is_set() for _ in steps))
        thread.start()
        try:
            yield terminal
        finally:
            stopping.set()
            thread.join()


def address(site):
    return ask(site.config, "console")[0]


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    @property
    def json(self):
        return json.loads(self.body)


class Client:
    """Asks as the console's own script does."""

    def __init__(self, url):
        self.url, self.cookie, self.token = urlsplit(url), "", ""

    def send(self, method, path, body=None, headers=None):
        if self.url.scheme == "https":
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
            line = http.client.HTTPSConnection(self.url.netloc, context=context)
        else:
            line = http.client.HTTPConnection(self.url.netloc)
        with closing(line):
            line.request(method, path, body, {"Cookie": self.cookie, **(headers or {})})
            reply = line.getresponse()
            return Reply(reply.status, reply.headers, reply.read())

    def get(self, path, **query):
        return self.send("GET", f"{path}?{urlencode(query)}")

    def post(self, path, headers=None, **fields):
        own = {"X-CSRF-Token": self.token, "Content-Type": "application/x-www-form-urlencoded"}
        return self.send("POST", path, urlencode(fields, doseq=True), own | (headers or {}))

    def upload(self, number, path, content):
        query = urlencode({"path": path})
        return self.send(
            "PUT", f"/uploads/b/{number}?{query}", content, {"X-CSRF-Token": self.token}
        )

    def sign_in(self, **fields):
        reply = self.post("/sign-in", **(fields or {"user": USER, "password": PASSWORD}))
        if reply.status == 200:
            self.cookie = reply.headers["Set-Cookie"].partition(";")[0]
            self.token = re.search('csrf-token" content="(.+)"', self.get("/door").text)[1]
        return reply


def signed_in(site):
    set_password(site.config, USER, PASSWORD)
    client = Client(address(site))
    assert client.sign_in().status == 200
    return client
