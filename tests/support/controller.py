"""A door controller on a serial port: the simulated chip, kept to real time by a thread."""

import os
import select
import termios
import threading
import time
import tty
from contextlib import suppress

from support.chip import RELAY, Chip

STEP_S = 0.005
# When this process is held up, so is the chip: it does not leap ahead of the host afterwards.
LONGEST_STEP_S = 0.05
BAUDS = {termios.B57600: 57600, termios.B115200: 115200}


class SimulatedController:
    """Use it in a `with`. `port` is a path, which becomes a link to a pseudo-terminal.

    `closed` are the inputs that start closed. `chip` has every pin's history.
    """

    def __init__(self, port, closed=(), chip=None):
        self.port, self.chip = port, chip or Chip()
        self.chip.closed = set(closed)
        # A test may replace these, to lose, keep or change what goes along the cable.
        self.to_chip = self.to_host = lambda data: data
        # While this is set the chip's time stands still, until the host sends something.
        self.waits_for_host = False
        self._lock, self._thread = threading.Lock(), None

    def __enter__(self):
        self.plug_in()
        return self

    def __exit__(self, *_):
        if self._thread:
            self.unplug()

    @property
    def unlocked(self):
        return self.chip.is_high(RELAY)

    @property
    def pulses(self):
        """How long the relay has been on each time, in simulated seconds."""
        with self._lock:
            return self.chip.pulses()

    def set_input(self, number, closed):
        """Returns once the firmware has had time to debounce it."""
        with self._lock:
            self.chip.closed = (
                self.chip.closed | {number} if closed else self.chip.closed - {number}
            )
            self.chip.run(0.03)

    def press(self, number):
        self.set_input(number, True)
        self.set_input(number, False)

    def send(self, data):
        """Puts bytes on the cable, as if from the host."""
        with self._lock:
            self.chip.send(data)

    def reset(self, seconds=0.0):
        """It stays deaf and silent for that long, as it would in its bootloader."""
        with self._lock:
            self.chip.reset()
            self._asleep_until = time.monotonic() + seconds

    def plug_in(self):
        self._ends = os.openpty()
        tty.setraw(self._ends[1])
        os.set_blocking(self._ends[0], False)
        self.port.symlink_to(os.ttyname(self._ends[1]))
        self._asleep_until, self._stop = 0.0, threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def unplug(self):
        """The cable is its power too."""
        self._stop.set()
        self._thread.join()
        self._thread = None
        self.chip.reset()
        self.port.unlink()
        for end in self._ends:
            os.close(end)

    def _run(self):
        end, last, due = self._ends[0], time.monotonic(), self.chip.now
        while not self._stop.is_set():
            heard = os.read(end, 4096) if select.select([end], [], [], STEP_S)[0] else b""
            now = time.monotonic()
            self.waits_for_host &= not heard
            with self._lock:
                if now >= self._asleep_until and not self.waits_for_host:
                    due = max(due, self.chip.now - STEP_S) + min(now - last, LONGEST_STEP_S)
                    self.chip.run(max(due - self.chip.now, 0))
                    self._exchange(end, heard)
            last = now

    def _exchange(self, end, heard):
        host_baud = BAUDS.get(termios.tcgetattr(end)[4], 0)
        if abs(host_baud / self.chip.baud - 1) > 0.03:
            self.chip.read()
            return
        if heard:
            self.chip.send(self.to_chip(heard))
        if said := self.chip.read():
            # A host that does not read loses what it has no room for.
            with suppress(BlockingIOError):
                os.write(end, self.to_host(said))
