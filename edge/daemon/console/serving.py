"""Serving the web console, on its own port and, for a while, to an installer's phone."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from edge.config.console import USUAL_PORT
from edge.daemon.console.jobs import JobRunner
from edge.daemon.console.listener import Listener
from edge.daemon.control import Actions
from edge.daemon.guide import CameraGuide
from edge.daemon.memory import give_back_memory
from edge.daemon.worker import Worker
from edge.errors import ConfigError
from edge.operations.accounts import note_share
from edge.operations.audit import actor
from edge.operations.history import note
from edge.operations.running import Running
from edge.values import Pair
from edge.web.history import History
from edge.web.services import SHARED, Services
from edge.web.sessions import Sessions
from edge.web.uploads import Uploads

TICK_S = 1.0
START_S = 5.0
ANY_PORT = 0


@contextmanager
def serving_console(running: Running) -> Iterator[Actions]:
    """Yields its actions for the control socket."""

    def next_pair(timeout_s: float) -> Pair | None:
        view = running.next_view(timeout_s)
        return view[0] if view else None

    guide = CameraGuide(running.config, next_pair, lambda: _commissioning(running))
    with ExitStack() as stack:
        stack.callback(guide.close)
        console = stack.enter_context(closing(Console(running, guide)))
        console.start()
        own = {"console": console.addresses, "share": console.share, "unshare": console.unshare}
        yield {**own, **guide.actions}


@contextmanager
def _commissioning(running: Running) -> Iterator[None]:
    running.commissioning.set()
    running.report_fault("commissioning", "A commissioning is under way. Faces unlock nothing.")
    try:
        yield
    finally:
        running.commissioning.clear()
        running.clear_fault("commissioning")


@cache
def _kept_through_reloads(_state: Path) -> tuple[Sessions, History]:
    return Sessions(), History()


class Console(Worker):
    def __init__(self, running: Running, guide: CameraGuide) -> None:
        super().__init__("console")
        self._running, self._config = running, running.config
        self._jobs = JobRunner(self._config)
        sessions, history = _kept_through_reloads(self._config.terminal.state)
        self._services = Services(running, sessions, history, Uploads(), self._jobs, guide)
        self._own: Listener | None = None
        self._shared: Listener | None = None
        self._changing, self._tried = threading.RLock(), threading.Event()

    def addresses(self) -> list[str]:
        self._check_enabled()
        self._tried.wait(START_S)
        if self._own is None:
            raise ConfigError(self._running.state().faults.get("console", "Try again shortly."))
        return self._own.urls

    def share(self) -> dict[str, object]:
        """Any earlier share ends, with its session."""
        # Slow to import, and most terminals never need it.
        from edge.daemon.console.certificate import fingerprint

        self._check_enabled()
        with self._changing:
            self._end_share()
            host, tls = self._config.console.share_host, self._certificate()
            note_share(self._config, host)
            self._shared = Listener(self._serve_shared, host, [USUAL_PORT + 1, ANY_PORT], tls)
            code = self._services.sessions.invite(actor())
            return {"urls": self._shared.urls, "code": code, "fingerprint": fingerprint(tls[0])}

    def unshare(self) -> None:
        with self._changing:
            was_shared = self._shared is not None
            self._end_share()
        if was_shared:
            note(self._config, "console_unshared")

    def _end_share(self) -> None:
        with self._changing:
            self._services.sessions.end_invitation()
            if self._shared:
                self._shared.close()
                self._shared = None

    def work(self) -> None:
        services = self._services
        while self._config.console.enabled:
            with self._changing:
                if self.stopping.is_set():
                    return
                if self._shared and not services.sessions.is_shared:
                    self._end_share()
                services.uploads.expire()
                self._own = self._own or self._listen()
            self._tried.set()
            if services.history.is_due(time.monotonic()):
                self._take_stock()
            self.recovered()
            self._running.clear_fault("console")
            self.stopping.wait(TICK_S)
        self._running.clear_fault("console")

    def failed(self, message: str) -> None:
        self._running.report_fault("console", message)
        self._tried.set()

    def close(self) -> None:
        self.stop(TICK_S)
        with self._changing:
            self._end_share()
            if self._own:
                self._own.close()
        self._jobs.close()
        self._services.uploads.discard()

    def _take_stock(self) -> None:
        self._running.give_way()
        self._services.history.add(time.monotonic(), self._running.status())
        self._jobs.forget_erased()
        if "_app" in vars(self):
            give_back_memory()

    def _check_enabled(self) -> None:
        if not self._config.console.enabled:
            raise ConfigError("The console is off. Remove `enabled = false` from [console].")

    def _listen(self) -> Listener:
        section = self._config.console
        ports = [section.port] if section.port else [USUAL_PORT, ANY_PORT]
        tls = self._certificate() if section.uses_tls else None
        return Listener(self._serve, section.host, ports, tls)

    def _certificate(self) -> tuple[Path, Path]:
        from edge.daemon.console.certificate import own_certificate

        section = self._config.console
        if section.cert_file and section.key_file:
            return section.cert_file, section.key_file
        return (own_certificate(self._config),) * 2

    @cached_property
    def _app(self) -> Any:
        """Made for the first visitor, so that a terminal with none never loads Flask."""
        from edge.web.app import make_app

        return make_app(self._services)

    def _serve(self, environ: dict[str, Any], respond: Any) -> Iterable[bytes]:
        self._running.give_way()
        answer: Iterable[bytes] = self._app(environ, respond)
        return answer

    def _serve_shared(self, environ: dict[str, Any], respond: Any) -> Iterable[bytes]:
        return self._serve({**environ, SHARED: True}, respond)
