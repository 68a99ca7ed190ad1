"""A person who leaves every kind of trace, and the search for those traces."""

import numpy as np

from edge.operations.consent import give_consent, new_consent
from edge.operations.directory import set_external_id
from edge.operations.rules import set_terms
from edge.simulate.people import COLLINS
from edge.store import pairs
from edge.store.database import open_database
from edge.store.vault import Vault
from support.site import sql


def found_in_folder(site, traces):
    """Not for a folder whose database this process has open: closing a file drops its locks."""
    files = [path for path in site.state.rglob("*") if path.is_file()]
    content = b"".join(path.read_bytes() for path in files)
    return [trace for trace in traces if trace in content]


def keep_pair(site, person):
    face = np.random.default_rng(0).integers(0, 255, (16, 16, 3), np.uint8)
    with open_database(site.state) as database:
        pairs.add(database, Vault(site.state, database), person, {"vis": face, "nir": face})


def enrol_in_full(site):
    """Returns each trace that they leave."""
    person = site.enrol("Zebedee Quartermain", COLLINS)
    set_external_id(site.config, person.id, "STAFF-77123")
    set_terms(site.config, person.id, {"card": "479:24182"})
    give_consent(site.config, person.id, new_consent(site.config, "signed-form-4711"))
    keep_pair(site, person)
    sealed = "SELECT embedding, picture, vis, nir FROM templates, crops, pairs"
    texts = ["Quartermain", "quartermain", person.id, "STAFF-77123", "479:24182", "form-4711"]
    return [text.encode() for text in texts] + [blob[:24] for blob in sql(site, sealed)[0]]
