import cv2
import mahotas
import numpy as np
import pytest
from scipy import ndimage
from skimage.feature import graycomatrix, graycoprops, local_binary_pattern

from edge.capture.photos import read_photo
from edge.liveness import reflectance, texture
from edge.simulate.people import COLLINS, HOPPER


@pytest.fixture(params=[COLLINS, HOPPER], ids=lambda path: path.stem)
def face(request):
    return cv2.resize(read_photo(request.param), (64, 64), interpolation=cv2.INTER_AREA)


@pytest.fixture
def grey(face):
    return cv2.cvtColor(face, cv2.COLOR_BGR2GRAY)


def test_haralick_agrees_with_mahotas(grey):
    levels = grey // 8
    levels[0, 0] = 31  # mahotas sizes its matrices by the brightest level.
    expected = mahotas.features.haralick(levels).mean(axis=0)
    assert texture.haralick(levels * 8) == pytest.approx(expected, rel=2e-3)


def test_haralick_agrees_with_scikit_image(grey):
    joint = graycomatrix(grey // 8, [1], np.arange(4) * np.pi / 4, 32, symmetric=True, normed=True)
    expected = [graycoprops(joint, name).mean() for name in ("ASM", "contrast", "correlation")]
    assert texture.haralick(grey)[:3] == pytest.approx(expected, rel=1e-3)


def test_lbp_agrees_with_scikit_image(grey):
    """Its circle of eight is our square: four points at radius 1, and four at the root of 2."""
    straight, diagonal = (local_binary_pattern(grey, 8, r)[1:-1, 1:-1] for r in (1, 2**0.5))
    codes = straight.astype(int) & 0b01010101 | diagonal.astype(int) & 0b10101010
    bits = (codes.ravel()[:, None] >> np.arange(8)) & 1
    uniform = (bits != np.roll(bits, 1, axis=1)).sum(axis=1) <= 2
    shares = np.sort(np.bincount(codes.ravel()[uniform], minlength=256))[-58:] / codes.size
    ours = texture.lbp_histogram(grey)
    assert np.sort(ours[:-1]) == pytest.approx(shares, abs=1e-6)
    assert ours[-1] == pytest.approx(1 - uniform.mean())


def test_colour_features_end_with_the_moments_of_hsv(face):
    hsv, features = cv2.cvtColor(face, cv2.COLOR_BGR2HSV) / 255, texture.colour_features(face)
    assert len(features) == 3 * 59 + 13 + 6
    assert features[-6:] == pytest.approx([*hsv.mean((0, 1)), *hsv.std((0, 1))], abs=1e-5)


def test_dog_agrees_with_scipy(grey):
    inner, outer = (
        ndimage.gaussian_filter(grey.astype(float), s, mode="mirror", radius=3) for s in (0.5, 1)
    )
    assert reflectance.difference_of_gaussians(grey) == pytest.approx(inner - outer, abs=0.01)


def test_ltv_puts_a_shadow_in_the_light_and_a_freckle_in_the_albedo():
    picture = np.full((64, 64), 200, np.uint8)
    picture[:, 32:] = 50
    picture[10:12, 10:12] = 100
    light, albedo = reflectance.ltv(picture)
    assert np.expm1([light[10, 10], light[40, 10], light[40, 50]]) == pytest.approx(
        [200, 200, 50], rel=0.05
    )
    assert albedo[10, 10] == pytest.approx(np.log(101 / 201), abs=0.05)


@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_blank_face_gives_no_nan(level):
    blank = np.full((64, 64), level, np.uint8)
    for compute in (texture.grey_features, *reflectance.FEATURES.values()):
        assert np.isfinite(compute(blank)).all()
