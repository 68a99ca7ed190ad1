"""An operator, its mosquitto as `fleet init` configures it, and terminals in this process."""

import signal
import subprocess
from contextlib import ExitStack, closing, contextmanager, suppress

from edge.daemon.desk import Desk
from edge.daemon.link import Link
from edge.daemon.terminal import Terminal
from edge.errors import BrokerError
from edge.mqtt.connection import Connection, read_credentials
from edge.mqtt.operator import as_operator, retained
from edge.mqtt.overview import Overview
from edge.mqtt.sync import sync
from edge.operations.fleet.setup import add_member, start_fleet
from edge.operations.people import list_people
from support.peers import free_port, wait_until
from support.site import Installation


@contextmanager
def linked(site, patient=False):
    """A running terminal with its link to the broker, and no cameras."""
    with Terminal(site.config, site.pipeline, lambda _: None, False).running(patient) as terminal:
        desk = Desk(terminal)
        link = Link(site.config.mqtt, desk, site.pipeline)
        link.start()
        terminal.front_ends.callback(link.close)
        terminal.desk = desk
        yield terminal


def connect(site):
    """With that site's own credentials."""
    return closing(Connection(site.config.mqtt, read_credentials(site.config.mqtt)))


def names(site):
    return sorted(person.name for person in list_people(site.config))


class Fleet:
    def __init__(self, operator):
        self.operator, self.port, self.stack = operator, free_port(), ExitStack()
        self.folder = start_fleet(operator.config, ["127.0.0.1"], self.port)
        self.start_broker()

    def start_broker(self):
        command = ["mosquitto", "-c", "mosquitto.conf"]
        self.broker = subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL)
        wait_until(self._is_serving)

    def stop_broker(self, empty=False):
        self.broker.terminate()
        self.broker.wait()
        if empty:
            (self.folder / "mosquitto.db").unlink()

    def reload_broker(self):
        """By a restart, since a signal gives no sign of when it has been obeyed."""
        self.stop_broker()
        self.start_broker()

    def signal_broker(self):
        self.broker.send_signal(signal.SIGHUP)

    def close(self):
        self.stack.close()
        self.stop_broker()

    def add(self, name, commands="", folder=None):
        folder = self.operator.folder / (folder or name)
        add_member(self.operator.config, name, folder, is_viewer=False)
        settings = (folder / "nightgate.toml").read_text()
        site = Installation(folder, self.operator.pipeline)
        settings = settings.replace("commands = []", f"commands = [{commands}]")
        site.file.write_text(settings.replace("[terminal]", '[terminal]\nstate = "state"'))
        self.signal_broker()
        self.sync()
        wait_until(lambda: self._may_publish(site))
        return site

    def run(self, site):
        return self.stack.enter_context(linked(site))

    def sync(self, **options):
        return sync(self.operator.config, **options)

    def held(self, pattern="#"):
        """What the broker retains."""
        with as_operator(self.operator.config) as (_, connection):
            return {each.topic: each.payload for each in retained(connection, [pattern])}

    def publish(self, topic, payload, retain=False):
        with as_operator(self.operator.config) as (_, connection):
            connection.publish(topic, payload, retain)
            connection.flush()

    def overview(self):
        with as_operator(self.operator.config) as (master, connection):
            return Overview(master, connection)

    def wait_in_step(self, *terminals):
        def is_in_step():
            overview = self.overview()
            return all(overview.is_in_step(overview.terminals[name]) for name in terminals)

        wait_until(is_in_step)

    def _may_publish(self, site):
        with connect(site) as connection:
            ticket = connection.publish(f"nightgate/{site.config.terminal.id}/answer", "")
            connection.flush()
        return ticket.accepted

    def _is_serving(self):
        """It listens a moment before it is ready for signals."""
        with suppress(BrokerError), as_operator(self.operator.config):
            return True
