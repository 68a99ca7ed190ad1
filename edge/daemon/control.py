"""Answering the command line. Only who may enter the state folder can reach this socket."""

from __future__ import annotations

import json
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from socketserver import StreamRequestHandler, ThreadingUnixStreamServer

from pydantic_core import to_json

from edge.daemon.door.doorway import Doorway
from edge.daemon.worker import describe
from edge.operations.audit import acting_as
from edge.operations.control import ANSWER_S, FILE_NAME, is_owners, socket_address, spare_address
from firmware_bridge.board import Signal

MAX_REQUEST_BYTES = 100_000

Actions = Mapping[str, Callable[..., object]]


def door_actions(doorway: Doorway) -> Actions:
    return {
        "door": lambda: doorway.fitted_door().status,
        "unlock": doorway.unlock,
        "lift": doorway.keeper.lift,
        "show": lambda signal: doorway.fitted_door().show(Signal(signal)),
    }


@contextmanager
def answering(state: Path, actions: Actions) -> Iterator[None]:
    """Call it while holding the folder's lock: a socket that is there is a dead daemon's."""

    class Handler(StreamRequestHandler):
        timeout = ANSWER_S

        def handle(self) -> None:
            with suppress(OSError):
                if self.server.server_address == address or is_owners(self.request, state):
                    line = self.rfile.readline(MAX_REQUEST_BYTES)
                    self.wfile.write(_reply(actions, line) + b"\n")

    with socket_address(state) as address, _listening(state, address, Handler) as server:
        server.daemon_threads = True
        threading.Thread(
            target=server.serve_forever, args=[0.2], name="control", daemon=True
        ).start()
        try:
            yield
        finally:
            with suppress(OSError):
                (state / FILE_NAME).unlink()
            server.shutdown()


def _listening(
    state: Path, address: str, handler: type[StreamRequestHandler]
) -> ThreadingUnixStreamServer:
    try:
        (state / FILE_NAME).unlink(missing_ok=True)
        server = ThreadingUnixStreamServer(address, handler)
    except OSError:
        # A lockdown must reach a terminal whose disk is read-only.
        return ThreadingUnixStreamServer(spare_address(state), handler)
    (state / FILE_NAME).chmod(0o600)
    return server


def _reply(actions: Actions, line: bytes) -> bytes:
    try:
        request = json.loads(line)
        with acting_as(request["by"]):
            return to_json({"result": actions[request["action"]](**request["arguments"])})
    except Exception as error:
        return to_json({"error": describe(error)})
