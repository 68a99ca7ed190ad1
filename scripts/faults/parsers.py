"""The parsers that fuzz.py feeds, with sound samples, and inputs past their limits.

Where a checksum, a signature or a cipher would stop nearly every mutation at the door, the input
is also sealed afresh, so that it reaches the parser behind.
"""

from __future__ import annotations

import binascii
import io
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cache, partial
from pathlib import Path
from unittest.mock import Mock, patch

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from rig import configure

from edge.access.rules import Group, Rules, Terms
from edge.access.schedule import is_open
from edge.bundle import manifest
from edge.bundle.loader import SHIPPED
from edge.capture.photos import read_photo
from edge.config import Config, load_config
from edge.config.fleet import FleetConfig
from edge.errors import NightgateError
from edge.fleet import messages, sealing
from edge.fleet.messages import Command, Index, Record, SharedRules
from edge.operations.backup import archive, cipher
from edge.operations.clock import utc_now
from edge.operations.dates import read_date
from edge.operations.fleet.commands import LIFE, obey
from edge.operations.fleet.copy import Copy
from edge.operations.gallery import Rolls
from edge.operations.import_people import row, table
from edge.operations.import_people.options import Options
from edge.operations.import_people.plan import plan_import
from edge.pipeline import Pipeline
from edge.simulate.people import COLLINS
from edge.store import templates
from edge.store.database import FILE_NAME, Database, open_database, transaction
from edge.validation import revised
from firmware_bridge import modbus
from firmware_bridge.controller.frames import FrameReader, frame
from firmware_bridge.controller.protocol import STATUS, VERSION, Status
from firmware_bridge.osdp_session import Session

MB = 10**6
PASSPHRASE = "five quite ordinary random words"


@dataclass(frozen=True)
class Parser:
    name: str
    read: Callable[[bytes], object]
    """Refuses by raising a `NightgateError`, or by returning something false."""
    samples: list[bytes]
    too_much: dict[str, Callable[[], bytes]] = field(default_factory=dict)


def all_parsers(folder: Path) -> Iterator[Parser]:
    config = configure(folder)
    yield from (_controller(), _modbus(), _osdp())
    yield from _fleet(config)
    yield from (_manifest(folder), _backup(), _list(config, folder), _configuration(folder))
    yield from _typed()


def _pieces(data: bytes, size: int) -> Iterator[bytes]:
    return (data[start : start + size] for start in range(0, len(data), size))


def _controller() -> Parser:
    def read(data: bytes) -> object:
        reader = FrameReader(STATUS.size)
        bodies = [
            body for piece in _pieces(data, 1 + len(data) % 4096) for body in reader.feed(piece)
        ]
        assert all(frame(body) in data for body in bodies)
        Status.read(data[: STATUS.size].ljust(STATUS.size))
        return [Status.read(body) for body in bodies]

    sample = frame(STATUS.pack(VERSION, True, 7, 8, 9, bytes(4)))
    return Parser(
        "controller frames", read, [sample, sample * 3], {"10 MB": lambda: b":0" * 5 * MB}
    )


def _modbus() -> Parser:
    def read(data: bytes) -> object:
        asked = [modbus.Request(1, function, 0, 8) for function in (1, 2, 5)]
        for request in asked:
            request.find_reply(modbus.seal(data[:4]))
        return any(request.find_reply(data) for request in asked)

    replies = ["01010105", "010201ff", "018102", "010500000008"]
    return Parser("relay replies", read, [modbus.seal(bytes.fromhex(each)) for each in replies])


def _osdp() -> Parser:
    session = cache(lambda: Session(5, bytes(range(16))))

    def read(body: bytes) -> object:
        head = bytes([0x53, 5, (len(body) + 6) % 256, 0]) + body
        session().answer(body, None)
        sealed = head + binascii.crc_hqx(head, 0x1D0F).to_bytes(2, "little")
        return session().answer(sealed, None).frame

    # Poll, identify, capabilities, buzzer, and a secure channel's challenge.
    bodies = ["0460", "046100", "046200", "046a0002010101", "0c0311017600112233445566ff"]
    return Parser("OSDP commands", read, list(map(bytes.fromhex, bodies)))


def _fleet(config: Config) -> Iterator[Parser]:
    """Each is signed, checked and parsed, and then obeyed or stored."""
    key, pipeline, now = Ed25519PrivateKey.generate(), Pipeline(config), utc_now()
    fleet = FleetConfig(key_file=Path("unused"), commands=["lockdown", "release", "unlock"])
    running = Mock(config=config.model_copy(update={"fleet": fleet}))
    running.lock_down.return_value = None
    index = Index(version=5, key_version=1, people={"ada": 4}, revoked={"ben": 3})

    def take_command(database: Database, command: Command) -> None:
        obey(database, running, command, is_retained=False)
        running.reset_mock()

    def take_record(database: Database, record: Record) -> None:
        copy = Copy(database, config, pipeline)
        copy.apply_index(messages.bucket_of("ada"), index)
        copy.apply_records({"ada": record})
        # Whatever was stored, the door must be able to load it.
        try:
            Rolls(database, config, pipeline)
        except NightgateError as error:
            raise AssertionError from error

    takers: dict[type, Callable[..., object]] = {
        Command: take_command,
        Index: lambda database, it: Copy(database, config, pipeline).apply_index(0, it),
        SharedRules: lambda database, it: Copy(database, config, pipeline).apply_rules(it),
        Record: take_record,
    }

    def read(kind: type[messages.Message], body: bytes) -> object:
        limit = messages.MAX_COMMAND_BYTES if kind is Command else messages.MAX_BYTES
        signed, public = sealing.sign(key, "t", body), key.public_key().public_bytes_raw()
        message = sealing.parse(kind, sealing.verify(public, "t", signed, limit))
        with open_database(config.terminal.state) as database:
            database.execute("PRAGMA synchronous = OFF")
            with transaction(database):
                for name in ("people", "fleet_people", "fleet_indexes", "fleet_commands"):
                    database.execute(f"DELETE FROM {name}")
                database.execute("DELETE FROM settings")
            takers[kind](database, message)
        return message

    face = pipeline.template(read_photo(COLLINS), "The portrait")
    photo = templates.as_photo(
        replace(face, crop=face.crop[:4, :4]), pipeline.bundle.embedding_version
    )
    terms = Terms(card="18:12345", valid_until=date(2040, 1, 1))
    rules = Rules(groups={"Staff": Group(hours="daily 08:00-18:00")}, holidays={now.date(): "Rest"})
    for sample in (
        Command(id="a", terminal="gate", action="lockdown", by="x", issued=now, expires=now + LIFE),
        index,
        SharedRules(version=3, rules=rules),
        Record(version=4, name="Ada", terms=terms, photos=[photo]),
    ):
        kind, text = type(sample), sample.model_dump_json().encode()
        too_much: dict[str, Callable[[], bytes]] = {
            "9 MB": partial(text.ljust, 9 * MB),
            "nested": lambda: b'{"a":' + b"[" * 1900,
        }
        yield Parser(f"fleet {kind.__name__}", partial(read, kind), [text], too_much)


def _through(file: Path, read: Callable[[], object], data: bytes) -> object:
    file.write_bytes(data)
    return read()


def _manifest(folder: Path) -> Parser:
    shipped = json.loads((SHIPPED / manifest.FILE_NAME).read_bytes())
    # Long lists of numbers would draw nearly every mutation.
    for part in (shipped["thresholds"], *shipped["models"].values()):
        part |= {key: it[:16] for key, it in part.items() if isinstance(it, list)}
    for tail in shipped["thresholds"]["tails"].values():
        tail |= {"base": tail["base"] + 0.7, "per_decade": 0.2}
    read = partial(_through, folder / manifest.FILE_NAME, lambda: manifest.read_manifest(folder))
    too_much = {
        "50 MB": lambda: b" " * 50 * MB,
        "nested": lambda: b"[" * 900_000,
        "50,000 unknown keys": lambda: json.dumps({f"k{n}": 1 for n in range(50_000)}).encode(),
    }
    return Parser("manifest", read, [json.dumps(shipped).encode()], too_much)


def _backup() -> Parser:
    def read(data: bytes) -> object:
        if not data.startswith(cipher.MAGIC):
            data = sealed(data)
        stream = cipher.Opened(io.BytesIO(data), PASSPHRASE)
        paths = [Path("/state", entry.path).resolve() for entry, _ in archive.unpack(stream)]
        assert all(Path("/state") in path.parents for path in paths)
        return paths

    def sealed(data: bytes) -> bytes:
        with patch.object(cipher, "COST", 1):
            return b"".join(cipher.seal(_pieces(data, cipher.CHUNK), PASSPHRASE))

    def entry(path: str, size: int = 0) -> bytes:
        text = json.dumps({"path": path, "size": size}).encode()
        return len(text).to_bytes(4, "big") + text

    label = archive.Label(made=utc_now(), clock_trusted=True, terminal="gate", release="1")
    files = [(FILE_NAME, io.BytesIO(b"rows")), ("fleet/key", io.BytesIO(b"key"))]
    plain = b"".join(archive.pack(label, files))
    too_much = {
        "200,000 files": lambda: plain + b"".join(entry(f"f{n}") for n in range(200_000)),
        "a file of 1 EB": lambda: plain + entry("large", 10**18),
        "a record of 4 GB": lambda: plain + b"\xff" * 100,
        "a key of 1 TB": lambda: sealed(plain)[:17] + bytes([30]) + sealed(plain)[18:],
    }
    return Parser("backup", read, [plain, plain, sealed(plain)], too_much)


def _list(config: Config, folder: Path) -> Parser:
    (folder / "list").mkdir()
    (folder / "list/a.jpg").write_bytes(COLLINS.read_bytes())
    file, head = folder / "list/people.csv", b"name,photo\n"
    texts = [
        "id,name,photo,groups,card,facility,valid from,valid until,suspended,consent\n"
        '0042,"Lovelace, Ada",a.jpg,Staff;Night,12345,18,1 Jan 2027,31/12/2040,no,2027-01-01\n'
        "2.345E+03,Ben,a.jpg,,18:1,,45000,2040-12-31 23:59,yes,yes\n",
        "sep=;\r\nVorname;Name;Foto;Status\r\nJürgen;Müller;C:\\Fotos\\a.jpg;active\r\n",
    ]
    samples = [text.encode(how) for text in texts for how in ("utf-8", "utf-8-sig", "cp1252")]
    too_much = {
        "65 MB": lambda: head.ljust(table.MAX_BYTES + MB, b"x"),
        "400,000 rows": lambda: head + b"Ada,a.jpg\n" * 2 * row.MAX_ROWS,
        "60 million empty lines": lambda: head + b"\n" * 60 * MB,
        "60 million columns": lambda: b"," * 60 * MB,
        "400,000 open quotes": lambda: head + b'a","a\n' * 2 * row.MAX_ROWS,
    }
    read = partial(_through, file, lambda: plan_import(config, file, Options()))
    return Parser("import", read, [*samples, texts[0].encode("utf-16")], too_much)


def _configuration(folder: Path) -> Parser:
    file = folder / "fuzzed.toml"
    sample = (
        b'[terminal]\nid = "gate"\nstate = "state"\n[cameras.nir]\ndriver = "v4l2"\npath = "cam"\n'
        b'fps = 15\n[door]\ndriver = "waveshare"\nport = "relay"\nunlock_s = 3.0\n[clock]\n'
        b'zone = "Asia/Tokyo"\ntrust = ["ntp"]\n[mqtt]\nhost = "127.0.0.1"\nport = 1883\n'
    )
    too_much = {
        "50 MB": lambda: b"#" * 50 * MB,
        "nested": lambda: b"a = " + b"[" * 50_000,
        "5,000 unknown keys": lambda: b"".join(b"k%d = 1\n" % n for n in range(5000)),
    }
    read = partial(_through, file, lambda: load_config(file))
    return Parser("configuration", read, [sample], too_much)


def _typed() -> Iterator[Parser]:
    def hours(data: bytes) -> object:
        group = revised(Group(), {"hours": data.decode(errors="surrogateescape")})
        return [group.hours == "always" or is_open(group.hours, (), utc_now())]

    def day(data: bytes) -> object:
        return read_date(data.decode(errors="surrogateescape"))

    samples = [b"Mon-Fri 08:00-18:00, Sat 22:00-06:00", b"holidays, weekends: 9.00 to 24:00"]
    yield Parser("hours", hours, samples, {"10 MB": lambda: b"Mon 08:00-18:00," * 600_000})
    samples = [b"2027-12-25", b"Sat, 25th December 2027 00:00", b"25.12.2027", b"45000"]
    yield Parser("dates", day, samples, {"10 MB": lambda: b"1 " * 5 * MB})
