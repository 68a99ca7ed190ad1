"""Mutated input to each parser that we wrote, and input past each stated limit.

Each parser runs in a process of its own, under a cap on memory, with a cap on processor time for
each input. It may give a result or refuse in its own way. Anything else is a failure.
"""

from __future__ import annotations

import logging
import os
import random
import re
import resource
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from parsers import Parser, all_parsers
from rig import options

from edge.errors import NightgateError

# Beyond what the process has when it begins. A backup's key alone may take 256 MB.
MEMORY_CAP_MB, CPU_CAP_S = 400, 3.0
NUMBERS = [b"0", b"-1", b"0.0", b"24", b"9999", b"0001", b"1e999", b"NaN", b"9" * 20, b"9" * 5000]
TOKENS = [
    *(bytes([each]) for each in b"\0\xff\r\n\t\"',;:=[]{}\\/.- "),
    *(each.encode() for each in ("\ufeff", "\u202e", "\u0663", "\u00b2", "\u0130", "\\ud800")),
    *(b"null", b"true", b"[]", b"{}", b'""', b"../", b"~", b"[" * 2000, b"x" * 300, *NUMBERS),
]


def mutated(data: bytes, others: list[bytes], rng: random.Random) -> bytes:
    for _ in range(rng.choice([1, 1, 1, 2, 2, 4, 8])):
        start = rng.randint(0, len(data))
        end, other = start + rng.choice([0, 1, 1, 2, 4, 16, len(data)]), rng.choice(others)
        new = [b"", rng.randbytes(end - start), rng.choice(TOKENS), data[start:end] * 2]
        new.append(other[rng.randint(0, len(other)) :][: rng.choice([4, 16, 200])])
        # Whole numbers and words too, which leave more inputs sound enough to go deeper.
        if rng.random() < 0.5 and (found := re.compile(rb"\d+|[\w+/=-]+").search(data, start)):
            (start, end), new = found.span(), [rng.choice(NUMBERS), rng.choice(TOKENS), b""]
        data = data[:start] + rng.choice(new) + data[end:]
    return data


def outcome(parser: Parser, data: bytes) -> str:
    signal.setitimer(signal.ITIMER_PROF, CPU_CAP_S)
    try:
        return "taken" if parser.read(data) else "refused"
    except NightgateError:
        return "refused"
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        return f"FAILED: {type(error).__name__} at {Path(place.filename).name}:{place.lineno}"
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def fuzz(parser: Parser, inputs: int, seconds: int, seed: int) -> bool:
    rng, tally, started_s = random.Random(seed), Counter[str](), time.process_time()
    assert {outcome(parser, each) for each in parser.samples} == {"taken"}, parser.name
    while tally.total() < inputs and time.process_time() - started_s < seconds:
        data = mutated(rng.choice(parser.samples), parser.samples, rng)
        if (end := outcome(parser, data)).startswith("FAILED") and end not in tally:
            print(f"{parser.name}: {end} on {data[:600]!r}", file=sys.stderr)
        tally[end] += 1
    print(f"{parser.name}: {tally.total():,} inputs, {dict(tally)}")
    return tally.keys() <= {"taken", "refused"}


def overstep(parser: Parser, what: str, make: Callable[[], bytes]) -> bool:
    data = make()
    _cap_memory()
    started_s, end = time.process_time(), outcome(parser, data)
    print(f"{parser.name}, {what}: {end} in {time.process_time() - started_s:.2f} s")
    return end == "refused"


def passes_alone(trial: Callable[[], bool]) -> bool:
    """In a child, so that a crash in C is counted too."""
    sys.stdout.flush()
    if child := os.fork():
        if (status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])) < 0:
            print(f"FAILED: ended by {signal.Signals(-status).name}")
        return status == 0
    try:
        _cap_memory()
        signal.signal(signal.SIGPROF, _out_of_time)
        has_passed = trial()
    except BaseException:
        has_passed = False
        traceback.print_exc()
    sys.stdout.flush()
    os._exit(not has_passed)


def _cap_memory() -> None:
    held = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (held + MEMORY_CAP_MB * 2**20, resource.RLIM_INFINITY))


def _out_of_time(*_: object) -> None:
    raise RuntimeError("out of time")


def main() -> None:
    asked, passed = options(__doc__, inputs=10**7, seconds=60, limits=1), list[bool]()
    logging.disable()
    with tempfile.TemporaryDirectory() as scratch:
        for parser in all_parsers(Path(scratch)):
            trials = [partial(fuzz, parser, asked.inputs, asked.seconds, asked.seed)]
            if asked.limits:
                trials += [partial(overstep, parser, *each) for each in parser.too_much.items()]
            passed += map(passes_alone, trials)
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
