"""Following the store by its changes gives the gallery that loading it afresh would."""

import numpy as np
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from edge.matching.embed import unit_length
from edge.operations.gallery import Rolls
from edge.store import people, templates
from edge.store.database import open_database, transaction
from edge.store.vault import Vault
from edge.values import KINDS, Person, Template

STEPS = st.tuples(
    st.sampled_from(["vis", "vis", "nir", "erase", "drop a photo", "rename"]), st.integers(0, 7)
)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.lists(STEPS, max_size=4), min_size=4, max_size=12))
def test_any_changes(site, batches):
    pipeline, config, faces = site.pipeline, site.config, []
    model, rng = pipeline.bundle.embedding_version, np.random.default_rng(0)
    with open_database(site.state) as database, transaction(database):
        database.execute("DELETE FROM people")
        vault, rolls = Vault(site.state, database), Rolls(database, config, pipeline)
        for batch in batches:
            for step, number in batch:
                person = Person(str(number), step)
                if step in KINDS:
                    row = np.float32(unit_length(rng.normal(size=128)) + pipeline.space.mean_face)
                    faces.append(dict.fromkeys(KINDS[step], row))
                    people.put_from_fleet(database, person)
                    template = Template(step, faces[-1], np.zeros((2, 2, 3), np.uint8))
                    templates.add(database, vault, person, template, model)
                elif step == "rename":
                    database.execute("UPDATE people SET name = 'new' WHERE id = ?", [person.id])
                elif step == "erase":
                    people.remove(database, person)
                elif crops := templates.crops_of(database, vault, person):
                    templates.remove(database, min(crops))
            rolls.refresh(database)
            afresh = Rolls(database, config, pipeline).gallery
            assert len(rolls.gallery) == len(afresh)
            for face in faces:
                ours, theirs = rolls.gallery.search(face), afresh.search(face)
                assert (ours.reason, ours.best) == (theirs.reason, theirs.best)
                assert np.isclose(ours.margin, theirs.margin, atol=1e-3)
