"""Publishing events to the broker, and learning which ones it took."""

from __future__ import annotations

import logging
import ssl
import threading
from collections.abc import Sequence

from paho.mqtt.client import Client, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from edge.config.mqtt import MqttConfig
from edge.errors import ConfigError

log = logging.getLogger(__name__)

KEEPALIVE_S = 30
MAX_RECONNECT_DELAY_S = 10


class Publisher:
    """Connects, and reconnects, in the background. No method waits on a broker that is down."""

    def __init__(self, config: MqttConfig, terminal_id: str) -> None:
        port = config.port or (8883 if config.uses_tls else 1883)
        self._broker = f"{config.host}:{port}" + (" (TLS)" if config.uses_tls else "")
        self._topic = f"nightgate/{terminal_id}/event"
        self._changed = threading.Condition()
        self._acknowledged: dict[int, bool] = {}
        self._complaint: str | None = None
        self._closing = False
        self.connected: bool | None = None
        """None until the first attempt has ended."""
        self._client = _client(config)
        self._client.on_connect = self._on_connect
        self._client.on_connect_fail = self._on_connect_fail
        self._client.on_disconnect = self._on_disconnect
        self._client.on_publish = self._on_publish
        self._client.connect_async(config.host, port, KEEPALIVE_S, clean_start=True)
        self._client.loop_start()

    def publish(self, payloads: Sequence[str]) -> list[int]:
        """Never retained, or each new subscriber would see an old grant. Returns tickets."""
        with self._changed:
            self._acknowledged.clear()
        return [self._client.publish(self._topic, payload, qos=1).mid for payload in payloads]

    def accepted(self, tickets: list[int], timeout_s: float) -> int | None:
        """How many, from the first on, the broker took. None while any is unanswered.

        paho sends unanswered messages again by itself after a reconnect.
        """
        with self._changed:
            answers = self._acknowledged
            if not self._changed.wait_for(lambda: answers.keys() >= set(tickets), timeout_s):
                return None
            return [*(answers[ticket] for ticket in tickets), False].index(False)

    def close(self) -> None:
        self._closing = True
        self._client.disconnect()
        # Joining the network thread while it waits on a silent host would hold up shutdown.
        if self.connected:
            self._client.loop_stop()

    def _on_connect(self, _c: Client, _u: object, _f: object, code: ReasonCode, _p: object) -> None:
        self.connected = not code.is_failure
        if code.is_failure:
            self._complain(f"refused the connection ({code}). Check username and password_file")
        elif self._complaint:
            self._complaint = None
            log.info("Connected to the MQTT broker at %s.", self._broker)

    def _on_connect_fail(self, _c: Client, _u: object) -> None:
        self.connected = False
        self._complain("cannot be reached. Check that it runs, and the host, port and TLS settings")

    def _on_disconnect(self, _c: Client, _u: object, _f: object, _r: object, _p: object) -> None:
        if not self._closing:
            self.connected = False
            self._complain("closed the connection. Check that it runs, and the TLS settings")

    def _on_publish(self, _c: Client, _u: object, mid: int, code: ReasonCode, _p: object) -> None:
        if code.is_failure:
            self._complain(f"refused an event ({code}). Let this user write to {self._topic}")
        with self._changed:
            self._acknowledged[mid] = not code.is_failure
            self._changed.notify_all()

    def _complain(self, problem: str) -> None:
        """Once for each outage, not once for each retry."""
        if self._complaint is None:
            self._complaint = problem
            log.warning(
                "The MQTT broker at %s %s. The door still works, and events wait on disk.",
                self._broker,
                problem,
            )


def _client(config: MqttConfig) -> Client:
    client = Client(CallbackAPIVersion.VERSION2, protocol=MQTTv5)
    # An exception in a callback would end the network thread while it still looks connected.
    client.suppress_exceptions = True
    client.reconnect_delay_set(1, MAX_RECONNECT_DELAY_S)
    try:
        if config.uses_tls:
            client.tls_set_context(ssl.create_default_context(cafile=config.ca_file))
    except OSError as error:
        raise ConfigError(
            f"Cannot use mqtt.ca_file {config.ca_file}: {error.strerror}. Name a PEM certificate."
        ) from error
    try:
        secret = config.password_file.read_text("utf-8-sig") if config.password_file else None
    except (OSError, UnicodeDecodeError) as error:
        raise ConfigError(
            f"Cannot read mqtt.password_file: {error}. Name a text file that holds the password."
        ) from error
    client.username_pw_set(config.username, secret and secret.rstrip("\r\n"))
    return client
