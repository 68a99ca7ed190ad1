"""The backup's cipher and parser, on whole, damaged and hand-made files."""

import io
import json
from datetime import datetime, timezone
from pathlib import PurePosixPath
from unittest.mock import patch

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from edge.errors import InputError
from edge.operations.backup import archive, cipher
from edge.operations.backup.archive import Label, pack, unpack
from edge.operations.backup.cipher import Opened, seal

WORDS = "five quite ordinary random words"
LABEL = Label(made=datetime.now(timezone.utc), clock_trusted=True, terminal="a", release="1")
FILES = {"nightgate.db": bytes(range(200)), "fleet/empty": b"", "secret.key": b"k" * 32}
CHUNK, START = 64, cipher.HEADER.size + cipher.TAG


@pytest.fixture(scope="module", autouse=True)
def small_and_quick():
    with patch.multiple(cipher, COST=1, MAX_COST=4, CHUNK=CHUNK):
        yield


def sealed(pieces):
    return b"".join(seal(pieces, WORDS))


def packed(files):
    return pack(LABEL, [(path, io.BytesIO(content)) for path, content in files.items()])


def opened(data, passphrase=WORDS):
    stream = Opened(io.BytesIO(data), passphrase)
    return {entry.path: b"".join(pieces) for entry, pieces in unpack(stream)}


def entry(path, size=0):
    text = json.dumps({"path": path, "size": size}).encode()
    return len(text).to_bytes(4, "big") + text


def test_a_file_of_any_length_comes_back():
    for size in range(3 * CHUNK):
        files = FILES | {"ü b/c": bytes(size)}
        assert opened(sealed(packed(files))) == files


def test_every_changed_byte_every_cut_and_every_moved_chunk_is_refused():
    whole, step = sealed(packed(FILES)), CHUNK + cipher.TAG
    first, second = whole[START : START + step], whole[START + step : START + 2 * step]
    broken = [whole[:cut] for cut in range(len(whole))]
    broken += [whole[:n] + bytes([whole[n] ^ 2]) + whole[n + 1 :] for n in range(len(whole))]
    broken += [whole + b"\0", whole + first, whole.replace(first + second, second + first)]
    broken += [sealed(packed(FILES))[:START] + whole[START:], whole.replace(second, b"")]
    for data in broken:
        with pytest.raises(InputError):
            opened(data)


def test_a_passphrase_counts_however_its_accents_were_typed():
    data = b"".join(seal(packed(FILES), "cr\u00e8me fra\u00eeche"))
    assert opened(data, "cre\u0300me frai\u0302che") == FILES
    with pytest.raises(InputError, match="passphrase is wrong"):
        opened(data, "creme fraiche")


NAMES = st.sampled_from(["a", "b", "..", ".", "", "nightgate.db", "daemon.lock", "\0", "é" * 128])
PATHS = st.lists(NAMES, min_size=1, max_size=3).map("/".join)
SIZES = st.sampled_from([0, 0, 0, 0, 3, -1, 2**70, "0", None])


@settings(max_examples=300)
@given(st.lists(st.builds(entry, PATHS, SIZES) | st.binary(max_size=6), max_size=3))
@example([entry("a"), entry("a/b")])
@example([entry("a/b"), entry("a")])
@example([entry("/a")])
@example([entry("a/../../b")])
@example([entry("nightgate.db-wal")])
@example([entry("a/" * archive.MAX_DEPTH + "a")])
@example([b"\xff\xff\xff\xff"])
def test_any_content_is_refused_or_stays_inside_the_folder(records):
    try:
        paths = [PurePosixPath(path) for path in opened(sealed([*packed(FILES), *records]))]
    except InputError:
        return
    for path in paths:
        assert not path.is_absolute()
        assert ".." not in path.parts
        assert 0 < len(path.parts) <= archive.MAX_DEPTH
        assert not set(path.parents) & set(paths)
        assert path.parts[0] not in ("daemon.lock", "nightgate.db-wal")


def test_what_could_not_be_restored_is_not_backed_up(monkeypatch):
    data = sealed(packed(FILES))
    with pytest.raises(InputError, match="cannot hold the name"):
        sealed(packed({"two\nlines": b""}))
    with pytest.raises(InputError, match="no database"):
        opened(sealed(packed({"a": b""})))
    monkeypatch.setattr(archive, "MAX_FILES", 2)
    with pytest.raises(InputError, match="holds 2 files"):
        sealed(packed(FILES))
    with pytest.raises(InputError, match="over 2 files"):
        opened(data)
