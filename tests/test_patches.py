import cv2
import numpy as np
import pytest
import torch

from edge.capture.photos import read_photo
from edge.simulate.nir import to_nir
from edge.simulate.people import COLLINS, HOPPER
from edge.vision.align import TEMPLATE
from export.train.hallucination_model import Hallucinator
from export.train.patches import PATCH, mine


@pytest.fixture(scope="module")
def crop(pipeline):
    return pipeline.template(read_photo(COLLINS), "").crop


def mined(nir, visible):
    grey = [cv2.cvtColor(face, cv2.COLOR_BGR2GRAY) for face in (nir, visible)]
    return list(mine(*grey, 40, np.random.default_rng(0)))


def test_a_face_that_has_moved_is_put_back_patch_by_patch(crop):
    nir = to_nir(crop, TEMPLATE[:2], np.random.default_rng(0))
    turn = cv2.getRotationMatrix2D((40, 40), 3, 1.03)
    moved = cv2.warpAffine(nir, turn, (112, 112), borderMode=cv2.BORDER_REPLICATE)
    patches, errors = mined(moved, crop), []
    for patch in patches:
        window = tuple(slice(start, start + PATCH) for start in patch.corner)
        truth = nir[window][..., 0].astype(float)
        errors.append(
            [np.abs(each - truth).mean() for each in (patch.pixels[0], moved[window][..., 0])]
        )
        assert (patch.pixels[1] == cv2.cvtColor(crop[window], cv2.COLOR_BGR2GRAY)).all()
    after, before = np.median(errors, axis=0)
    assert len(patches) > 30
    assert after < before / 4


def test_what_does_not_correlate_is_dropped(pipeline, crop):
    other = pipeline.template(read_photo(HOPPER), "").crop
    assert len(mined(other, crop)) < 8
    assert mined(np.zeros_like(crop), crop) == []


def test_training_on_a_patch_is_training_on_that_part_of_a_face():
    torch.manual_seed(0)
    model, face = Hallucinator(), torch.randn(1, 1, 112, 112)
    torch.nn.init.normal_(model.place)
    # Layers that reach past the patch's edge are silenced, so that its middle must agree exactly.
    for layer in model.middle[1:]:
        torch.nn.init.zeros_(layer.weight)
    whole = model._correct(face, model.place[None])[..., 24:64, 48:88]
    part = model.on_patches(face[..., 24:64, 48:88], torch.tensor([[24, 48]]))
    assert torch.allclose(whole[..., 16:24, 16:24], part[..., 16:24, 16:24], atol=1e-5)
