"""What every release must open. The fixtures hold made-up data, and never change.

test_backup.py opens the first backup, and with it the first release's whole schema.
"""

import json
import shutil

import numpy as np
from fixtures.make_backup import CROP, EMBEDDING
from support.paths import ROOT
from support.site import grants, sql

from edge.access.rules import Terms
from edge.bundle.manifest import read_manifest
from edge.operations.people import list_people
from edge.store import modes, outbox, templates
from edge.store.database import SCHEMA, open_database
from edge.store.vault import Vault

FIXTURES = ROOT / "tests/fixtures"


def test_the_first_database_is_migrated_whole(site):
    site.state.mkdir()
    shutil.copy(FIXTURES / "schema-1.db", site.state / "nightgate.db")
    (site.state / "secret.key").write_bytes(bytes(32))
    assert sql(site, "PRAGMA user_version") == [(1,)]
    (person,) = list_people(site.config)
    assert (person.id, person.name, person.terms) == ("0123456789ab", "Test Person", Terms())
    assert sql(site, "PRAGMA user_version") == [(len(list(SCHEMA.glob("*.sql"))),)]
    assert grants(site.events()) == ["Test Person"]
    with open_database(site.state) as database:
        vault = Vault(site.state, database)
        (row,) = templates.load(database, vault, "made-up")
        assert np.array_equal(row.faceprint["vis"], EMBEDDING)
        assert np.array_equal(templates.crops_of(database, vault, row.person)[1], CROP)
        assert (modes.armed(database), outbox.backlog(database)) == ({"vis": "forced"}, 1)


def test_the_first_bundle_manifest_is_read_whole():
    stored = json.loads((FIXTURES / "bundle-1/manifest.json").read_text())
    assert (
        read_manifest(FIXTURES / "bundle-1").model_dump(mode="json", exclude_unset=True) == stored
    )
