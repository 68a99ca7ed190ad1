"""What fuzzing found."""

import struct

import pytest
from test_osdp import ADDRESS, KEY, frame, run_alone

from edge.access.rules import Terms
from edge.capture.photos import read_photo
from edge.errors import MessageError
from edge.fleet import sealing
from edge.fleet.messages import Index, Record, bucket_of
from edge.operations.fleet.copy import Copy
from edge.simulate.people import COLLINS
from edge.store import templates
from edge.store.database import open_database
from firmware_bridge.osdp_session import Session


def test_no_osdp_command_ends_the_process():
    code = "from test_faults_parsers import send_every_code; print('answered', send_every_code())"
    # All but the 44 codes that libosdp has no name for.
    assert f"answered {2 * (256 - 44)}" in run_alone(code)


def send_every_code():
    session = Session(ADDRESS, KEY)
    plain = [frame(ADDRESS, 0x04, bytes([code, 0])) for code in range(256)]
    secure = [frame(ADDRESS, 0x0C, bytes([3, 0x11, 1, code, 0])) for code in range(256)]
    return sum(bool(session.answer(each, None).frame) for each in plain + secure)


def test_a_version_that_cannot_be_stored_is_refused():
    with pytest.raises(MessageError):
        sealing.parse(Index, b'{"version":%d,"key_version":1,"people":{},"revoked":{}}' % 2**63)


def test_an_unsound_record_waits_and_the_others_are_taken(site):
    face = site.pipeline.template(read_photo(COLLINS), "")
    sound = templates.as_photo(face, site.pipeline.bundle.embedding_version)
    changes = {
        "short": {"embedding": sound.embedding[4:]},
        "nan": {"embedding": struct.pack("<f", float("nan")) + sound.embedding[4:]},
        "no-picture": {"crop": b"junk", "model": "another"},
        "sound": {},
    }
    photos = {who: sound.model_copy(update=change) for who, change in changes.items()}
    with open_database(site.state) as database:
        copy = Copy(database, site.config, site.pipeline)
        for who in photos:
            index = Index(version=1, key_version=1, people={who: 1}, revoked={})
            copy.apply_index(bucket_of(who), index)
        copy.apply_records(
            {w: Record(version=1, name=w, terms=Terms(), photos=[p]) for w, p in photos.items()}
        )
        assert database.execute("SELECT id FROM people").fetchall() == [("sound",)]
        assert database.execute("SELECT count(*) FROM fleet_people").fetchone() == (4,)
