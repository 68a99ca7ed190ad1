"""One port on which the console is served."""

from __future__ import annotations

import logging
import socket
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import ifaddr
from cheroot.ssl.builtin import BuiltinSSLAdapter
from cheroot.wsgi import Server

from edge.config.fields import is_loopback
from edge.errors import ConfigError
from edge.web.uploads import MAX_FILE_BYTES

log = logging.getLogger(__name__)

THREADS = 8
MAX_HEADER_BYTES = 32_000
CLOSE_S = 1.0


class _Server(Server):
    max_request_header_size, max_request_body_size = MAX_HEADER_BYTES, MAX_FILE_BYTES
    # A reload waits for these on the thread that decides.
    expiration_interval, shutdown_timeout = 0.25, 0

    def error_log(self, msg: str = "", level: int = 20, traceback: bool = False) -> None:
        """Browsers drop connections all the time, and a stranger must not fill the journal."""
        log.debug("%s", msg)


class _Tls(BuiltinSSLAdapter):
    def wrap(self, sock: socket.socket) -> tuple[Any, dict[str, str]]:
        """The handshake is left to a worker, or one silent peer would hold up every other."""
        wrapped = self.context.wrap_socket(sock, server_side=True, do_handshake_on_connect=False)
        return wrapped, {"wsgi.url_scheme": "https"}


class Listener:
    def __init__(
        self,
        app: Callable[..., Any],
        host: str,
        ports: Sequence[int],
        tls: tuple[Path, Path] | None,
    ) -> None:
        """Takes the first of the `ports` that is free. `tls` is a certificate and its key."""
        self._server = _bound(app, host, ports, _adapter(*tls) if tls else None)
        self._scheme = "https" if tls else "http"
        threading.Thread(target=self._server.serve, name="console", daemon=True).start()

    @property
    def urls(self) -> list[str]:
        host, port = self._server.bind_addr[:2]
        hosts = _own_addresses() if host in ("0.0.0.0", "::") else [host]
        return [f"{self._scheme}://{f'[{h}]' if ':' in h else h}:{port}/" for h in hosts]

    def close(self) -> None:
        """A request that hangs is left behind."""
        closer = threading.Thread(target=self._server.stop, name="console", daemon=True)
        closer.start()
        closer.join(CLOSE_S)


def _adapter(certificate: Path, key: Path) -> _Tls:
    try:
        return _Tls(str(certificate), str(key), private_key_password="")
    except OSError as error:
        raise ConfigError(
            f"The console cannot use the certificate {certificate} ({error.strerror}). It and its "
            "key must be PEM files that the terminal's user can read, with no passphrase."
        ) from error


def _bound(app: Callable[..., Any], host: str, ports: Sequence[int], tls: _Tls | None) -> _Server:
    for port in ports:
        server = _Server((host, port), app, THREADS, "Nightgate", request_queue_size=32)
        server.ssl_adapter = tls
        try:
            server.prepare()
        except OSError as error:
            problem = str(error).rpartition("] ")[2].rstrip(")")
        else:
            return server
        finally:
            # cheroot lists every server there, and would keep it for ever.
            logging.statistics.clear()  # type: ignore[attr-defined]
    raise ConfigError(
        f"The console cannot listen on {host}, port {ports[0]}: {problem}. Change [console] in the "
        "configuration. The door works meanwhile."
    )


def _own_addresses() -> list[str]:
    found = (each.ip for adapter in ifaddr.get_adapters() for each in adapter.ips)
    outward = [each for each in found if isinstance(each, str) and not is_loopback(each)]
    return outward or ["127.0.0.1"]
