import numpy as np
import pytest

from edge.bundle.manifest import Tail
from edge.matching.embed import unit_length
from edge.matching.gallery import Gallery
from edge.matching.low_rank import fit_low_rank
from edge.matching.thresholds import threshold
from edge.values import Enrolled, Person, Reason

TAIL = Tail(base=0.37, per_decade=0.05)
TAILS = {"vis-vis": TAIL, "vis-nir": TAIL, "nir-nir": Tail(base=0.55, per_decade=0.05)}
ADA, BEN = Person("1", "Ada"), Person("2", "Ben")
PROBE = np.eye(8)[0]


def search(*rows, band="vis", rate=1e-3):
    """Each row is a person, their template's band, and its similarity to the probe."""
    enrolled = [Enrolled(p, b, np.array([s, (1 - s * s) ** 0.5, *[0] * 6])) for p, b, s in rows]
    return Gallery(enrolled, unit_length, TAILS, rate).search({band: PROBE})


def test_unknown_is_a_real_result_with_one_person_or_none():
    assert search().reason is Reason.UNKNOWN
    assert search((ADA, "vis", 0.4)).best is None
    assert search((ADA, "vis", 0.6)).best == ADA


def test_a_near_tie_between_two_people_denies_but_not_between_one_persons_photos():
    assert search((ADA, "vis", 0.7), (BEN, "vis", 0.68)).reason is Reason.NEAR_TIE
    assert search((ADA, "vis", 0.7), (ADA, "vis", 0.68)).reason is Reason.MATCH
    assert search((ADA, "vis", 0.7), (BEN, "vis", 0.55)).reason is Reason.MATCH


def test_the_threshold_follows_the_target_the_templates_and_the_band():
    assert threshold(TAIL, 500, 1e-3) == pytest.approx(0.37 + 3 * 0.05)
    assert search((ADA, "vis", 0.5)).best == ADA
    assert search((ADA, "vis", 0.5), rate=1e-5).best is None
    assert search((ADA, "vis", 0.5), *[(ADA, "vis", 0.1)] * 500).best is None
    assert search((ADA, "vis", 0.55), band="nir").best == ADA
    assert search((ADA, "nir", 0.55), band="nir").best is None


def test_a_nan_template_matches_nobody():
    assert search((ADA, "vis", float("nan"))).reason is Reason.UNKNOWN


def test_the_low_rank_transform_removes_what_the_band_adds():
    rng = np.random.default_rng(0)
    faces = rng.normal(size=(60, 16)) * (np.arange(16) >= 2)
    with_band = faces + rng.normal(0, 3, (60, 16)) * (np.arange(16) < 2)
    transform, objective = fit_low_rank(list(np.stack([faces, with_band], axis=1))[:40], 30)

    def agreement(matrix):
        return (unit_length(faces @ matrix) * unit_length(with_band @ matrix))[40:].sum(1).mean()

    assert objective[-1] < objective[0]
    assert np.linalg.norm(transform, 2) == pytest.approx(1)
    assert agreement(transform) > agreement(np.eye(16)) + 0.1
