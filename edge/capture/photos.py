"""Reading picture files as people really save them."""

from __future__ import annotations

import hashlib
import re
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps
from pillow_heif import register_heif_opener

from edge.errors import InputError
from edge.values import Image

SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jfif", ".png", ".webp", ".heic", ".heif", ".avif"}
    | {".bmp", ".gif", ".tif", ".tiff", ".pgm"}
)
MAX_PIXELS = 120_000_000
MAX_BYTES = 400_000_000
MAX_ASPECT = 50
# Larger pictures are shrunk on reading: a face needs 112 px.
MAX_SIDE = 2048

register_heif_opener()
# Pillow's own limit only warns at first, and its message does not help a user. Ours is below.
PIL.Image.MAX_IMAGE_PIXELS = None


def read_photo(path: Path) -> Image:
    """The picture upright, as 8-bit BGR."""
    try:
        with PIL.Image.open(path) as opened:
            if opened.width * opened.height > MAX_PIXELS:
                raise InputError(
                    f"{path} has over {MAX_PIXELS // 10**6} megapixels. Save a smaller copy."
                )
            if max(opened.size) > MAX_ASPECT * min(opened.size):
                raise InputError(f"{path} is a thin strip, which can hold no face. Use a photo.")
            opened.thumbnail((MAX_SIDE, MAX_SIDE), reducing_gap=1.0)
            return _to_bgr(PIL.ImageOps.exif_transpose(opened))
    except PIL.UnidentifiedImageError as error:
        raise InputError(
            f"{path} is not an image, or is empty. Use a JPEG, PNG, WebP or HEIC file."
        ) from error
    except (FileNotFoundError, NotADirectoryError) as error:
        raise InputError(f"{path} does not exist. Check the path.") from error
    except (IsADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Name a picture file.") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise InputError(
            f"{path} is truncated or damaged ({error}). Copy or save it again."
        ) from error


def digest_of(path: Path) -> str:
    """The file's SHA-256, by which it is known again without being decoded."""
    digest = hashlib.sha256()
    try:
        # A pipe or a device would never end.
        if not path.is_file() or path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is no picture file of up to {MAX_BYTES // 10**6} MB.")
        with path.open("rb") as file:
            while part := file.read(2**20):
                digest.update(part)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the file.") from error
    return digest.hexdigest()


def list_photos(folder: Path) -> list[Path]:
    """The folder's pictures in name order, with frame 2 before frame 10."""
    try:
        paths = [path for path in folder.iterdir() if path.suffix.lower() in SUFFIXES]
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}. Check the path.") from error
    # macOS leaves a hidden `._name.jpg` beside each picture that it copies to a card.
    paths = [path for path in paths if not path.name.startswith(".")]
    if not paths:
        raise InputError(f"{folder} holds no pictures. Name the folder that has the frames in it.")
    return sorted(paths, key=name_order)


def name_order(path: Path) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(24), path.name)


def _to_bgr(picture: PIL.Image.Image) -> Image:
    if picture.mode.startswith("I"):
        # NIR cameras save 10 to 16 bits, which Pillow would clip to white.
        deep = np.asarray(picture).clip(0)
        picture = PIL.Image.fromarray(
            (deep >> max(0, int(deep.max()).bit_length() - 8)).astype("B")
        )
    return cv2.cvtColor(np.asarray(picture.convert("RGB")), cv2.COLOR_RGB2BGR)
