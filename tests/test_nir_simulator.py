import hashlib
import json

import numpy as np

from edge.capture.photos import read_photo
from edge.simulate.nir import to_nir
from edge.simulate.nir_looks import MILD, RESERVED, WIDE
from edge.simulate.people import COLLINS
from edge.vision.align import TEMPLATE
from edge.vision.light import has_colour


def test_the_reserved_family_is_as_it_was_before_any_training():
    frozen = hashlib.sha256(json.dumps(RESERVED, sort_keys=True).encode()).hexdigest()
    assert frozen[:16] == "cde43afaf559adef"


def test_training_never_draws_a_reserved_look():
    for family in (WIDE, MILD):
        apart = [name for name, (low, _) in RESERVED.items() if low >= family.get(name, (0, 0))[1]]
        assert {"red", "pigment", "dye", "lamp_down", "noise"} <= set(apart)


def test_a_face_turns_grey_and_varies_but_stays_the_same_person(pipeline):
    template = pipeline.template(read_photo(COLLINS), "")
    rng = np.random.default_rng(0)
    faces = [to_nir(template.crop, TEMPLATE[:2], rng, WIDE) for _ in range(12)]
    alike = [
        pipeline.embedder.probe({"nir": face})["nir"] @ template.faceprint["vis"] for face in faces
    ]
    assert not any(map(has_colour, faces))
    assert np.ptp([face.mean() for face in faces]) > 40
    assert 0.5 < np.median(alike) < 0.9


def test_hallucination_brings_a_reserved_look_nearer_to_the_photo(pipeline):
    template, rng = pipeline.template(read_photo(COLLINS), ""), np.random.default_rng(0)
    crops = [to_nir(template.crop, TEMPLATE[:2], rng, RESERVED) for _ in range(12)]
    probes = [pipeline.embedder.probe({"nir": crop}) for crop in crops]
    gains = [(probe["hallucinated"] - probe["nir"]) @ template.faceprint["vis"] for probe in probes]
    assert np.mean(gains) > 0.03
