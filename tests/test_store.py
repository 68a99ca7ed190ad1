import stat

import pytest
from support.site import on_disk, sql

from edge.capture.photos import read_photo
from edge.errors import StoreError
from edge.operations.gallery import load_enrolled
from edge.operations.people import list_people, remove_person
from edge.simulate.people import COLLINS, HOPPER
from edge.store.database import open_database


def enrolled(site):
    with open_database(site.state) as database:
        return load_enrolled(database, site.config, site.pipeline)


def test_faces_are_sealed_and_the_folder_is_private(site):
    site.enrol("Ada", COLLINS)
    embedding = site.pipeline.template(read_photo(COLLINS), "").faceprint["vis"]
    assert enrolled(site)[0].faceprint["vis"].tolist() == embedding.tolist()
    assert embedding.tobytes()[:16] not in on_disk(site)
    assert b"\x89PNG" not in on_disk(site)
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (site.state, *site.state.iterdir())]
    assert modes == [0o700, 0o600, 0o600]


def test_erasure_leaves_no_byte_behind_even_beside_an_open_connection(site):
    with open_database(site.state):
        site.enrol("Zebedee Quartermain", COLLINS)
        ((sealed,),) = sql(site, "SELECT picture FROM crops")
        assert sealed[:32] in on_disk(site)
        remove_person(site.config, "zebedee quartermain")
        assert b"uartermain" not in on_disk(site)
        assert sealed[:32] not in on_disk(site)
    assert [event["person"] for event in site.events()] == [None, None]


def test_a_template_cannot_be_moved_to_another_person(site):
    site.enrol("Ada", COLLINS)
    ben = site.enrol("Ben", HOPPER)
    sql(site, f"UPDATE templates SET person_id = '{ben.id}'")
    with pytest.raises(StoreError, match="database was altered"):
        enrolled(site)


def test_a_lost_key_is_reported_and_never_replaced(site):
    site.enrol("Ada", COLLINS)
    (site.state / "secret.key").unlink()
    with pytest.raises(StoreError, match="nightgate restore"):
        site.enrol("Ben", HOPPER)
    assert not (site.state / "secret.key").exists()


def test_templates_of_another_model_are_remade_from_their_crops(site):
    site.enrol("Ada", COLLINS)
    before = enrolled(site)[0].faceprint["vis"].tolist()
    sql(site, "UPDATE templates SET model = 'older', embedding = x'00'")
    assert enrolled(site)[0].faceprint["vis"].tolist() == before


def test_a_newer_or_damaged_database_is_refused_untouched(site):
    site.enrol("Ada", COLLINS)
    sql(site, "PRAGMA user_version = 99")
    with pytest.raises(StoreError, match="newer Nightgate"):
        list_people(site.config)
    (site.state / "nightgate.db").write_bytes(b"junk" * 500)
    with pytest.raises(StoreError, match="nightgate restore"):
        list_people(site.config)
    assert (site.state / "nightgate.db").read_bytes() == b"junk" * 500
