"""One connection to the broker, driven by the thread that made it.

It never reconnects. paho would then send its unanswered messages again, ahead of older ones that
the broker had lost, and would keep in memory the names of people who have been erased.
"""

from __future__ import annotations

import socket
import ssl
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from paho.mqtt.client import Client, MQTTv5, MQTTv311
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from edge.config.mqtt import MqttConfig
from edge.errors import BrokerError, ConfigError
from edge.fleet.messages import MAX_BYTES

KEEPALIVE_S = 30
ANSWER_S = 10.0
TICK_S = 0.1
SESSION_S = 7 * 24 * 3600


@dataclass(frozen=True)
class Heard:
    topic: str
    payload: bytes
    is_retained: bool


@dataclass
class Ticket:
    topic: str
    accepted: bool | None = None
    """None until the broker has answered. MQTT 3.1.1 accepts even what it throws away."""


@dataclass(frozen=True)
class Credentials:
    tls: ssl.SSLContext | None
    password: str | None


def read_credentials(config: MqttConfig) -> Credentials:
    key = "ca_file"
    try:
        tls = ssl.create_default_context(cafile=config.ca_file) if config.uses_tls else None
        key = "cert_file"
        if tls and config.cert_file:
            # With a password, a key that is encrypted fails, and does not prompt.
            tls.load_cert_chain(config.cert_file, config.key_file, password="")
        key = "password_file"
        secret = config.password_file.read_text("utf-8-sig") if config.password_file else None
    except (OSError, UnicodeDecodeError) as error:
        wanted = "a text file" if key == "password_file" else "PEM files with no passphrase"
        raise ConfigError(
            f"Cannot use mqtt.{key} {getattr(config, key)}: {error}. Name {wanted}."
        ) from error
    return Credentials(tls, secret and secret.rstrip("\r\n"))


class Connection:
    """Every method raises `BrokerError` once the connection is lost."""

    def __init__(
        self,
        config: MqttConfig,
        credentials: Credentials,
        will: tuple[str, str] | None = None,
        session: str = "",
    ) -> None:
        """With a `session`, the broker keeps the subscriptions and their messages between runs."""
        self._session = session
        self.tells_refusals = config.protocol == "5"
        self._name = "{}:{}".format(*config.address) + " (TLS)" * config.uses_tls
        self._inbox: deque[Heard] = deque()
        self._tickets: dict[int, Ticket] = {}
        self._welcome: ReasonCode | None = None
        self._client = self._new_client(config, credentials)
        if will:
            self._client.will_set(*will, qos=1, retain=True)
        try:
            self._connect(config)
        except BaseException:
            self.close()
            raise

    def publish(self, topic: str, payload: bytes | str, retain: bool = False) -> Ticket:
        ticket = Ticket(topic)
        self._tickets[self._client.publish(topic, payload, qos=1, retain=retain).mid] = ticket
        return ticket

    def subscribe(self, topics: Iterable[str]) -> None:
        # Without this, a retained command would look like any other to whoever is connected.
        how = SubscribeOptions(qos=1, retainAsPublished=True) if self.tells_refusals else 1
        self._client.subscribe([(topic, how) for topic in topics])  # type: ignore[arg-type]

    def unsubscribe(self, topics: Iterable[str]) -> None:
        self._client.unsubscribe(list(topics))

    def receive(self, timeout_s: float = TICK_S) -> Iterator[Heard]:
        """Waits for one packet at most, of any kind."""
        if not self._inbox:
            self._turn(timeout_s)
        while self._inbox:
            yield self._inbox.popleft()

    def flush(self, leave: int = 0) -> None:
        """Waits until the broker has answered all but so many messages."""
        deadline_s, waiting = time.monotonic() + ANSWER_S, len(self._tickets)
        while len(self._tickets) > leave:
            if len(self._tickets) < waiting:
                deadline_s, waiting = time.monotonic() + ANSWER_S, len(self._tickets)
            elif time.monotonic() > deadline_s:
                raise self.error("does not answer. Check the network")
            self._turn(TICK_S)

    def close(self, with_will: bool = False) -> None:
        line = self._client.socket()
        with suppress(OSError):
            if not with_will:
                self._client.disconnect()
            if line:
                line.close()
        # paho closes its own two sockets only as it is freed, which these cycles would put off.
        self._client.on_connect = self._client.on_message = self._client.on_publish = None

    def error(self, problem: str) -> BrokerError:
        return BrokerError(f"The MQTT broker at {self._name} {problem}.")

    def _new_client(self, config: MqttConfig, credentials: Credentials) -> Client:
        # With no client id the broker makes one up, so no other client can take over the session.
        client = Client(
            CallbackAPIVersion.VERSION2,
            self._session,
            clean_session=None if self.tells_refusals else not self._session,
            protocol=MQTTv5 if self.tells_refusals else MQTTv311,
            reconnect_on_failure=False,
        )
        if credentials.tls:
            client.tls_set_context(credentials.tls)
        client.username_pw_set(config.username, credentials.password)
        client.on_connect = lambda _c, _u, _f, code, _p: setattr(self, "_welcome", code)
        client.on_message = lambda _c, _u, m: self._inbox.append(
            Heard(m.topic, bytes(m.payload), bool(m.retain))
        )
        client.on_publish = lambda _c, _u, mid, code, _p: self._answered(mid, code)
        return client

    def _connect(self, config: MqttConfig) -> None:
        limits = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
        limits.MaximumPacketSize = MAX_BYTES + 1000
        limits.SessionExpiryInterval = SESSION_S if self._session else 0
        try:
            if self.tells_refusals:
                fresh = not self._session
                self._client.connect(*config.address, KEEPALIVE_S, "", 0, fresh, limits)
            else:
                self._client.connect(*config.address, KEEPALIVE_S)
        except ssl.SSLCertVerificationError as error:
            why = error.verify_message.rstrip(".")
            raise self.error(f"is not trusted ({why}). Check ca_file, host and the date") from error
        except (OSError, UnicodeError) as error:
            raise self.error(
                "cannot be reached. Check that it runs, and the host, port and TLS settings"
            ) from error
        if isinstance(line := self._client.socket(), socket.socket):
            line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        deadline_s = time.monotonic() + ANSWER_S
        while self._welcome is None:
            if time.monotonic() > deadline_s:
                raise self.error("does not answer. Check the port and the TLS settings")
            self._turn(TICK_S)

    def _answered(self, mid: int, code: ReasonCode) -> None:
        if ticket := self._tickets.pop(mid, None):
            ticket.accepted = not code.is_failure

    def _turn(self, timeout_s: float) -> None:
        has_failed = self._client.loop(timeout_s)
        if self._welcome is not None and self._welcome.is_failure:
            raise self.error(
                f"refused the connection ({self._welcome}). Check username, password and protocol"
            )
        if has_failed:
            raise self.error("closed the connection. Check that it runs, and the TLS settings")
