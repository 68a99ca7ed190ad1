"""Independent devices at the far end of a pseudo-terminal: pymodbus's server, libosdp's panel."""

import asyncio
import os
import select
import termios
import threading
import time
import tty

import osdp
import osdp_sys
from pymodbus.framer import FramerRTU
from pymodbus.server import ModbusSerialServer
from pymodbus.simulator import DataType, SimData, SimDevice

from support.peers import Board, wait_until

COILS, INPUTS = 1, 2


class Cable(Board):
    """The pseudo-terminal, seen from its far end. Unplugged, it carries nothing."""

    def __init__(self, port):
        self._lock = threading.Lock()
        super().__init__(port)

    def plug_in(self):
        with self._lock:
            super().plug_in()
            # A new terminal would echo what the far end sends.
            tty.setraw(self._ends[1])

    def close(self):
        with self._lock:
            if self._ends:
                super().close()
            self._ends = ()

    def stall(self, stalled):
        termios.tcflow(self._ends[1], termios.TCOOFF if stalled else termios.TCOON)

    def read(self, max_bytes):
        with self._lock:
            ready = select.select(self._ends[:1], [], [], 0)[0]
            return os.read(ready[0], max_bytes) if ready else b""

    def write(self, data):
        with self._lock:
            return os.write(self._ends[0], data) if self._ends else len(data)

    def flush(self):
        while self.read(1024):
            pass


def with_crc(body):
    return body + FramerRTU.compute_CRC(body).to_bytes(2, "big")


class ModbusBoard:
    """pymodbus's serial server, with Waveshare's timed pulse simulated in front of it."""

    def __init__(self, cable, unit=1, has_inputs=True):
        self.requests, self.stuck, self.garble = [], False, lambda reply: reply
        self._cable, self._unit, self._pulse = cable, unit, None
        self._ends, self._loop = os.openpty(), asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever)
        self._thread.start()
        self._call(self._start(has_inputs))

    def close(self):
        self._call(self._stop())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        for end in self._ends:
            os.close(end)

    @property
    def relays(self):
        """Those that are on, from 1."""
        values = self._call(self._server.async_getValues(self._unit, COILS, 0, 8))
        return {number for number, on in enumerate(values, 1) if on}

    def set(self, kind, number, on):
        self._call(self._set(kind, number - 1, on))

    def _call(self, job):
        return asyncio.run_coroutine_threadsafe(job, self._loop).result(20)

    async def _set(self, kind, index, on):
        await self._server.async_setValues(self._unit, kind, index, [on])

    async def _start(self, has_inputs):
        def bits(start):
            return [SimData(start, values=[False] * 16, datatype=DataType.BITS)]

        blocks = (
            bits(0),
            bits(0 if has_inputs else 160),
            *[[SimData(0, datatype=DataType.REGISTERS)]] * 2,
        )
        self._server = ModbusSerialServer(
            SimDevice(self._unit, simdata=blocks),
            port=os.ttyname(self._ends[1]),
            ignore_missing_devices=True,
        )
        await self._server.serve_forever(background=True)
        self._loop.add_reader(self._ends[0], self._pass_reply)
        self._carrier = asyncio.create_task(self._pass_requests())

    async def _stop(self):
        self._carrier.cancel()
        self._loop.remove_reader(self._ends[0])
        await self._server.shutdown()

    async def _pass_requests(self):
        while True:
            if request := self._cable.read(8):
                self.requests.append(request)
                os.write(self._ends[0], self._as_standard(request))
            await asyncio.sleep(0.002)

    def _as_standard(self, request):
        self._pulse = None
        if request[1:3] != b"\x05\x02" or request != with_crc(request[:6]):
            return request
        self._pulse, index = request, request[3]
        self._loop.call_later(
            int.from_bytes(request[4:6], "big") / 10,
            lambda: asyncio.ensure_future(self._set(COILS, index, False)),
        )
        return with_crc(bytes([request[0], 5, 0, index, 0 if self.stuck else 0xFF, 0]))

    def _pass_reply(self):
        reply = os.read(self._ends[0], 1024)
        self._cable.write(self.garble(self._pulse or reply))


class Panel:
    """libosdp's control panel. It stands still while `lock` is held."""

    def __init__(self, cable, address, key, flags=(osdp.LibFlag.EnforceSecure,)):
        self.events, self.outcomes, self._running = [], [], True
        self._info = osdp.PDInfo(address, cable, scbk=key, flags=flags)
        osdp_sys.set_loglevel(osdp.LogLevel.Emergency)
        self.library = osdp_sys.ControlPanel([self._info.get()])
        self.library.set_event_callback(lambda _, event: self.events.append(event) or 0)
        self.library.set_command_completion_callback(lambda *done: self.outcomes.append(done[2]))
        self.lock = threading.Lock()
        self._thread = threading.Thread(target=self._run)
        self._thread.start()

    def close(self):
        self._running = False
        self._thread.join()

    def call_again(self):
        """Left to itself, libosdp waits five minutes before it calls a reader that it has lost."""
        for step in (self.library.disable_pd, self.library.enable_pd):
            with self.lock:
                enabled = self.library.is_pd_enabled(0)
                step(0)
            wait_until(lambda was=enabled: self.library.is_pd_enabled(0) != was)

    @property
    def cards(self):
        return [(event["length"], event["data"]) for event in self.events if "length" in event]

    def _run(self):
        while self._running:
            with self.lock:
                self.library.refresh()
            time.sleep(0.003)
