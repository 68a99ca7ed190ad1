import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.capture.photos import list_photos, read_photo
from edge.errors import InputError
from edge.simulate.people import COLLINS

TURNS = PIL.Image.Transpose
# What a camera did to an upright picture, for each EXIF orientation that undoes it.
STORED = {
    2: TURNS.FLIP_LEFT_RIGHT,
    3: TURNS.ROTATE_180,
    4: TURNS.FLIP_TOP_BOTTOM,
    5: TURNS.TRANSPOSE,
    6: TURNS.ROTATE_90,
    7: TURNS.TRANSVERSE,
    8: TURNS.ROTATE_270,
}


def difference(path):
    return np.abs(read_photo(path).astype(int) - read_photo(COLLINS)).mean()


@pytest.mark.parametrize("orientation", STORED)
def test_a_rotated_phone_photo_comes_upright(tmp_path, orientation):
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    turned = PIL.Image.open(COLLINS).transpose(STORED[orientation])
    turned.save(tmp_path / "a.jpg", exif=exif, quality=95)
    assert difference(tmp_path / "a.jpg") < 3


@pytest.mark.parametrize(
    ("name", "mode"), [("a.heic", "RGB"), ("a.webp", "RGB"), ("a.png", "RGBA"), ("a.jpg", "CMYK")]
)
def test_other_formats_give_the_same_picture(tmp_path, name, mode):
    PIL.Image.open(COLLINS).convert(mode).save(tmp_path / name, quality=90)
    assert difference(tmp_path / name) < 4


def test_a_ten_bit_frame_is_not_clipped_to_white(tmp_path):
    PIL.Image.fromarray(np.array([[0, 512, 1023]], np.uint16)).save(tmp_path / "a.png")
    assert read_photo(tmp_path / "a.png")[0, :, 0].tolist() == [0, 128, 255]


@pytest.mark.parametrize("size", [(3000, 1), (1, 3000)])
def test_a_sliver_is_refused(tmp_path, size):
    PIL.Image.new("RGB", size).save(tmp_path / "a.png")
    with pytest.raises(InputError, match="thin strip"):
        read_photo(tmp_path / "a.png")


def test_too_many_pixels_are_refused_before_decoding(tmp_path):
    (tmp_path / "a.pgm").write_bytes(b"P5 20000 20000 255 ")
    with pytest.raises(InputError, match="over 120 megapixels"):
        read_photo(tmp_path / "a.pgm")


@given(st.integers(0, len(COLLINS.read_bytes()) - 100))
def test_a_file_cut_anywhere_is_refused_by_name(tmp_path_factory, length):
    path = tmp_path_factory.getbasetemp() / "cut.jpg"
    path.write_bytes(COLLINS.read_bytes()[:length])
    with pytest.raises(InputError, match=r"cut\.jpg is (not an image|truncated)"):
        read_photo(path)


def test_frames_are_listed_in_counting_order_without_litter(tmp_path):
    for name in ("10.JPG", "2.jpg", "._2.jpg", "Thumbs.db"):
        (tmp_path / name).touch()
    assert [path.name for path in list_photos(tmp_path)] == ["2.jpg", "10.JPG"]
