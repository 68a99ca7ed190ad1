"""The process that runs one GStreamer pipeline.

Unlike gst-launch, it can change a property while the pipeline runs: each line on its standard
input is a new value. Its few calls go through ctypes, so that it needs no bindings.

Arguments: the pipeline, an element's name, and that element's property.
"""

from __future__ import annotations

import ctypes
import os
import signal
import sys
import threading
import time
from ctypes import POINTER, byref, c_char_p, c_int, c_uint32, c_uint64, c_void_p

STATE_NULL, STATE_PLAYING = 1, 4
MESSAGE_EOS, MESSAGE_ERROR = 1, 2
POLL_NS = 100_000_000
STOP_S = 2.0


class _Error(ctypes.Structure):
    _fields_ = (("domain", c_uint32), ("code", c_int), ("message", c_char_p))


_CALLS = {
    "gst_init": (None, c_void_p, c_void_p),
    "gst_parse_launch": (c_void_p, c_char_p, c_void_p),
    "gst_bin_get_by_name": (c_void_p, c_void_p, c_char_p),
    "gst_element_get_bus": (c_void_p, c_void_p),
    "gst_element_set_state": (c_int, c_void_p, c_int),
    "gst_bus_timed_pop_filtered": (c_void_p, c_void_p, c_uint64, c_int),
    "gst_message_get_structure": (c_void_p, c_void_p),
    "gst_message_parse_error": (None, c_void_p, c_void_p, c_void_p),
    "gst_util_set_object_arg": (None, c_void_p, c_char_p, c_char_p),
}


def _library() -> ctypes.CDLL:
    try:
        gst = ctypes.CDLL("libgstreamer-1.0.so.0")
    except OSError as error:
        sys.exit(f"Error: {error}. Install GStreamer")
    for name, (returns, *takes) in _CALLS.items():
        call = getattr(gst, name)
        call.restype, call.argtypes = returns, takes
    gst.gst_init(None, None)
    return gst


def _take_orders(gst: ctypes.CDLL, element: int, name: bytes, stopping: threading.Event) -> None:
    for line in sys.stdin:
        gst.gst_util_set_object_arg(element, name, line.strip().encode())
    # The terminal is gone, so nobody else would end a pipeline that hangs as it stops.
    stopping.set()
    time.sleep(STOP_S)
    os._exit(1)


def main() -> None:
    description, element_name, property_name = map(os.fsencode, sys.argv[1:])
    stopping = threading.Event()
    signal.signal(signal.SIGINT, lambda *_: stopping.set())
    gst, error = _library(), POINTER(_Error)()
    pipeline = gst.gst_parse_launch(description, byref(error))
    if not error:
        orders = [gst, gst.gst_bin_get_by_name(pipeline, element_name), property_name, stopping]
        threading.Thread(target=_take_orders, args=orders, daemon=True).start()
        bus, message = gst.gst_element_get_bus(pipeline), None
        gst.gst_element_set_state(pipeline, STATE_PLAYING)
        while not (message or stopping.is_set()):
            message = gst.gst_bus_timed_pop_filtered(bus, POLL_NS, MESSAGE_EOS | MESSAGE_ERROR)
        # The end of the stream carries no details.
        if message and gst.gst_message_get_structure(message):
            gst.gst_message_parse_error(message, byref(error), None)
        gst.gst_element_set_state(pipeline, STATE_NULL)
    if error:
        print(f"Error: {error.contents.message.decode(errors='replace')}", flush=True)
    # Python's own exit would wait for the thread that reads standard input.
    os._exit(bool(error))


if __name__ == "__main__":
    main()
