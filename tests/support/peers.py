"""The real things that a terminal talks to: a serial line and an MQTT broker."""

import json
import os
import select
import socket
import subprocess
import threading
import time

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

ON, OFF = bytes.fromhex("A00101A2"), bytes.fromhex("A00100A1")


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Board:
    """A pseudo-terminal behind a stable name, as udev gives a USB relay board."""

    def __init__(self, port):
        self.port, self._received = port, b""
        self.plug_in()

    def plug_in(self):
        self._ends = os.openpty()
        self.port.symlink_to(os.ttyname(self._ends[1]))

    def close(self):
        self.port.unlink()
        for end in self._ends:
            os.close(end)

    @property
    def commands(self):
        """Every command so far."""
        while select.select(self._ends[:1], [], [], 0.02)[0]:
            self._received += os.read(self._ends[0], 1024)
        return [self._received[n : n + 4] for n in range(0, len(self._received), 4)]


class Broker:
    def __init__(self, folder):
        self.port, self._folder, self._clients = free_port(), folder, []
        self._process = None

    def start(self, settings="allow_anonymous true"):
        path = self._folder / "mosquitto.conf"
        # Run as root, mosquitto would otherwise turn into a user who cannot read the test's files.
        path.write_text(f"user root\nlistener {self.port} 127.0.0.1\n{settings}\n")
        self._process = subprocess.Popen(["mosquitto", "-c", path], stderr=subprocess.DEVNULL)
        wait_until(self._is_listening)

    def close(self):
        while self._clients:
            client = self._clients.pop()
            client.disconnect()
            client.loop_stop()
        self._process.terminate()
        self._process.wait()

    def signal(self, number):
        self._process.send_signal(number)

    def subscribe(self):
        """A list that fills with each event, and the topic that it came on."""
        events, subscribed = [], threading.Event()
        client = Client(CallbackAPIVersion.VERSION2)
        client.on_subscribe = lambda *_: subscribed.set()
        client.on_message = lambda _c, _u, message: events.append(
            json.loads(message.payload) | {"topic": message.topic}
        )
        client.connect("127.0.0.1", self.port)
        client.subscribe("nightgate/+/event", qos=1)
        client.loop_start()
        self._clients.append(client)
        assert subscribed.wait(10)
        return events

    def _is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
