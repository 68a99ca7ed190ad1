import cv2
import numpy as np
import pytest
from skimage.transform import estimate_transform
from support.acting import WALL, moved, scene

from edge.bundle.loader import Bundle
from edge.simulate.people import COLLINS, HOPPER
from edge.values import ATTACKS, Box, Pair, Reason
from edge.vision import detect
from edge.vision.align import TEMPLATE, similarity
from edge.vision.sighting import mode_of, sight
from edge.vision.track import Tracker


@pytest.fixture
def frame(pipeline):
    return scene(pipeline, COLLINS)["vis"]


def test_detection_agrees_with_opencv(models, frame, monkeypatch):
    """On the float model, and with the best cell's landmarks alone, as OpenCV takes them."""
    small, bundle = cv2.resize(frame, (256, 192)), Bundle.of(models.with_runtime("onnx"))
    theirs = cv2.FaceDetectorYN.create(str(bundle.path("detector")), "", (256, 192))
    expected, detector = theirs.detect(small)[1][0], detect.Detector(bundle.load("detector"))
    assert detector.find(frame)[0].landmarks.ravel() == pytest.approx(2.5 * expected[4:14], abs=7)
    monkeypatch.setattr(detect, "SAME_FACE_WITHIN", 1e-6)
    face = detector.find(small)[0]
    assert face.landmarks.ravel() == pytest.approx(expected[4:14], abs=0.05)
    assert face.score == pytest.approx(expected[14], abs=0.001)


def test_alignment_agrees_with_scikit_image():
    points = np.random.default_rng(0).normal(TEMPLATE * 2 + 50, 8)
    expected = estimate_transform("similarity", points, TEMPLATE).params[:2]
    assert similarity(points, TEMPLATE) == pytest.approx(expected)


def rolled(image):
    return cv2.warpAffine(image, cv2.getRotationMatrix2D((320, 200), 55, 1), (640, 480))


@pytest.mark.parametrize(
    ("spoil", "flaw", "advice"),
    [
        (lambda image: WALL, Reason.NO_FACE, "Stand in front"),
        (lambda image: moved(image, zoom=0.3), Reason.TOO_FAR, "Come closer"),
        (lambda image: image // 8, Reason.TOO_DARK, "into the light"),
        (lambda image: cv2.convertScaleAbs(image, alpha=1.7), Reason.TOO_BRIGHT, "Step back"),
        (lambda image: cv2.GaussianBlur(image, (0, 0), 8), Reason.BLURRED, "Hold still"),
        (rolled, Reason.TURNED, "Look straight"),
    ],
)
def test_a_poor_view_gets_a_hint_and_is_no_attack(pipeline, frame, spoil, flaw, advice):
    assert sight(Pair({"vis": frame}, 0), pipeline.detector).flaw is None
    assert sight(Pair({"vis": spoil(frame)}, 0), pipeline.detector).flaw is flaw
    assert advice in flaw.hint
    assert flaw not in ATTACKS


def test_of_two_equally_near_faces_neither_decides(pipeline, frame):
    twice = np.hstack([frame[:, 160:480]] * 2)
    assert sight(Pair({"vis": twice}, 0), pipeline.detector).flaw is Reason.CROWDED


def test_the_mode_follows_the_cameras_and_the_light(pipeline):
    day, night = scene(pipeline, HOPPER), scene(pipeline, HOPPER, dark=True)
    pairs = [day, night, {"nir": day["nir"]}, {"vis": night["vis"]}]
    assert [mode_of(Pair(images, 0)) for images in pairs] == ["both", "nir", "nir", "vis"]


def test_a_track_survives_waving_and_a_blink_but_not_an_absence():
    tracker, here, beside = Tracker(), Box(0, 0, 0.3, 0.3), Box(0.3, 0, 0.3, 0.3)
    steps = [(here, 0), (beside, 0.1), (None, 0.5), (here, 0.9), (None, 2), (here, 2.1)]
    assert [tracker.follow(*step) for step in steps] == [1, 1, 1, 1, None, 2]
