import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.embeddings import SPACE, TAIL, WIDTH, crowd, faceprint

from edge.matching.crowd import crowd_bases
from edge.matching.embed import Probe, unit_length
from edge.matching.gallery import Gallery
from edge.matching.low_rank import fit_low_rank
from edge.matching.thresholds import threshold
from edge.values import Enrolled, Person, Reason

ADA, BEN = Person("1", "Ada"), Person("2", "Ben")
AXES = np.eye(WIDTH)


def at(similarity):
    """An embedding that is so like the first axis."""
    return similarity * AXES[0] + (1 - similarity**2) ** 0.5 * AXES[1]


def gallery(*rows, rate=1e-3):
    """Each row is a person, their template's band, and its similarity to the first axis."""
    return Gallery([Enrolled(p, b, faceprint(b, at(s))) for p, b, s in rows], SPACE, rate)


def search(*rows, band="vis", rate=1e-3):
    return gallery(*rows, rate=rate).search(faceprint(band, AXES[0]))


def test_unknown_is_a_real_result_with_one_person_or_none():
    assert search().reason is Reason.UNKNOWN
    assert search((ADA, "vis", 0.305)).best is None
    assert search((ADA, "vis", 0.325)).best == ADA


def test_a_near_tie_between_two_people_denies_but_not_between_one_persons_photos():
    assert search((ADA, "vis", 0.7), (BEN, "vis", 0.68)).reason is Reason.NEAR_TIE
    assert search((ADA, "vis", 0.7), (ADA, "vis", 0.68)).reason is Reason.MATCH
    assert search((ADA, "vis", 0.7), (BEN, "vis", 0.55)).reason is Reason.MATCH


def test_the_threshold_follows_the_target_the_templates_and_the_band():
    assert threshold(TAIL, 500, 1e-3) == pytest.approx(0.3 + 3 * 0.05)
    assert search((ADA, "vis", 0.4)).best == ADA
    assert search((ADA, "vis", 0.4), rate=1e-5).best is None
    assert search((ADA, "vis", 0.4), *[(ADA, "vis", 0.1)] * 500).best is None
    assert search((ADA, "vis", 0.55), band="nir").best == ADA
    assert search((ADA, "nir", 0.5), band="nir").best is None


def test_each_band_of_a_mixed_gallery_keeps_its_own_threshold():
    match = search((ADA, "vis", 0.2), (BEN, "nir", 0.68), band="nir")
    assert (match.best, match.similarity) == (BEN, pytest.approx(0.68))
    assert match.margin == pytest.approx((0.68 - 0.5) / 0.05 - np.log10(4), abs=1e-4)
    assert search((ADA, "vis", 0.5), (BEN, "nir", 0.6), band="nir").best == ADA


def test_a_nan_template_matches_nobody():
    assert search((ADA, "vis", float("nan"))).reason is Reason.UNKNOWN


def test_random_strangers_get_in_no_more_often_than_the_target():
    rng = np.random.default_rng(0)
    rows = [
        Enrolled(Person(str(n), ""), "vis", faceprint("vis", rng.normal(size=WIDTH)))
        for n in range(500)
    ]
    door = Gallery(rows, SPACE, 0.01)
    matches = [door.search(faceprint("vis", row)) for row in rng.normal(size=(3000, WIDTH))]
    assert sum(match.best is not None for match in matches) <= 30
    assert sum(match.similarity >= TAIL.base for match in matches) > 300


@pytest.mark.parametrize(
    ("people", "kinship", "least", "most"),
    [(1, 0, 3.19, 3.21), (3, 0, 2, 3.21), (3, 1, 3.19, 6), (100, 0, 0, 0.1), (100, 0.6, 3.5, 4.5)],
)
def test_a_gallery_counts_as_a_close_crowd_until_it_shows_otherwise(people, kinship, least, most):
    bases = crowd_bases(SPACE, crowd(people, kinship=kinship * 1.2)[0])
    assert least <= (bases["vis-vis"] - TAIL.base) / TAIL.per_decade <= most
    assert TAIL.base <= bases["vis-nir"] <= bases["vis-vis"]


def test_one_nir_template_does_not_make_every_photo_stricter():
    enrolled = crowd(100)[0]
    bases = crowd_bases(SPACE, [*enrolled, Enrolled(ADA, "nir", faceprint("nir", AXES[0]))])
    assert bases["vis-nir"] == crowd_bases(SPACE, enrolled)["vis-nir"]
    assert bases["nir-nir"] > SPACE.tails["nir-nir"].base


def watched(*bands, mirrored=AXES[0]):
    """A probe, and the embeddings that are made of it."""
    made, crop = [], np.array([[0, 1]], np.uint8)

    def embed(picture, kind):
        made.append(f"mirrored {kind}" if picture[0, 0] else kind)
        return mirrored if picture[0, 0] else AXES[0]

    return Probe({kind: crop for band in bands for kind in faceprint(band, AXES[0])}, embed), made


@pytest.mark.parametrize(
    ("seen", "enrolled", "needed"),
    [
        (["nir"], "vis", ["hallucinated"]),
        (["nir"], "nir", ["nir"]),
        (["vis"], "nir", ["vis"]),
        (["vis", "nir"], "vis", ["vis"]),
        (["vis", "nir"], "nir", ["nir"]),
    ],
)
def test_a_template_meets_its_own_band_if_it_can_and_nothing_else_is_embedded(
    seen, enrolled, needed
):
    probe, made = watched(*seen)
    assert gallery((ADA, enrolled, 0.9)).identify(probe).best == ADA
    assert made == needed


@pytest.mark.parametrize(
    ("first", "mirrored", "found"), [(0.305, AXES[1], ADA), (0.325, AXES[2], None)]
)
def test_a_close_call_is_settled_either_way_by_the_mirror_image(first, mirrored, found):
    probe, made = watched("vis", mirrored=mirrored)
    assert gallery((ADA, "vis", first)).identify(probe).best == found
    assert made == ["vis", "mirrored vis"]


def test_the_low_rank_transform_removes_what_the_band_adds():
    rng = np.random.default_rng(0)
    faces = rng.normal(size=(60, 16)) * (np.arange(16) >= 2)
    with_band = faces + rng.normal(0, 3, (60, 16)) * (np.arange(16) < 2)
    transform, objective = fit_low_rank(np.stack([faces, with_band], axis=1)[:40], np.eye(16), 30)

    def agreement(matrix):
        return (unit_length(faces @ matrix) * unit_length(with_band @ matrix))[40:].sum(1).mean()

    assert objective[-1] < 0.7 * objective[0]
    assert agreement(transform) > agreement(np.eye(16)) + 0.1


@settings(max_examples=30)
@given(st.lists(st.integers(2, 6), min_size=3, max_size=12), st.integers(0, 99))
def test_the_papers_objective_falls_at_every_step(counts, seed):
    rng = np.random.default_rng(seed)
    people = [rng.normal(size=8) + rng.normal(size=(count, 8)) for count in counts]
    transform, objective = fit_low_rank(people, np.eye(8), 10)
    apart = sum(np.linalg.norm(rows @ transform, "nuc") for rows in people)
    together = np.linalg.norm(np.vstack(people) @ transform, "nuc")
    assert objective[-1] == pytest.approx(apart - together, abs=1e-3)
    assert len(objective) == 11
    assert (np.diff(objective) < 0).all()
    assert np.linalg.norm(transform, 2) == pytest.approx(1)
