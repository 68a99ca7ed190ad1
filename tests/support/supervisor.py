"""systemd's end of the notification protocol."""

import socket
from contextlib import contextmanager, suppress


@contextmanager
def notify_socket(monkeypatch, address, watchdog_s=None):
    """Yields a function that returns the messages that came since it was last called."""

    def received():
        messages = []
        with suppress(BlockingIOError):
            while True:
                messages.append(listener.recv(4096, socket.MSG_DONTWAIT).decode())
        return messages

    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(str(address).replace("@", "\0"))
        monkeypatch.setenv("NOTIFY_SOCKET", str(address))
        if watchdog_s:
            monkeypatch.setenv("WATCHDOG_USEC", str(int(watchdog_s * 1e6)))
        yield received
