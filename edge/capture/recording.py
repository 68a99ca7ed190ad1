"""Frames from folders of pictures and from video files."""

from __future__ import annotations

import itertools
import time
from collections.abc import Generator, Iterable, Iterator, Mapping
from pathlib import Path

import cv2

from edge.capture.pairing import Pairer
from edge.capture.photos import SUFFIXES, list_photos, read_photo
from edge.config.cameras import CameraConfig
from edge.errors import InputError
from edge.values import Band, Frame, Image, Pair

REPLAY_FPS = 15
VIDEO_SUFFIXES = frozenset({".mp4", ".mov", ".avi", ".mkv", ".webm"})


def paired_photos(sources: Mapping[Band, Path]) -> list[dict[Band, Path]]:
    """Each source's pictures, paired in name order."""
    lists = {band: _photos(path) for band, path in sources.items()}
    _check_equal_lengths(sources, [len(paths) for paths in lists.values()])
    return [dict(zip(lists, paths, strict=True)) for paths in zip(*lists.values(), strict=True)]


def recorded_pairs(sources: Mapping[Band, Path]) -> Iterator[Pair]:
    """Every frame, stamped with recorded time. A bad source is refused before any is read."""
    _check_equal_lengths(sources, [_length(path) for path in sources.values()])
    streams = zip(*map(read_frames, sources.values()), strict=False)
    return paired(dict(zip(sources, images, strict=True)) for images in streams)


def paired(moments: Iterable[Mapping[Band, Image]]) -> Iterator[Pair]:
    """Pictures taken together, passed through the pairing that live cameras get."""
    pairer = None
    for number, images in enumerate(moments):
        pairer = pairer or Pairer(images)
        for band, image in images.items():
            pairer.add(band, Frame(image, number / REPLAY_FPS))
        if pair := pairer.take():
            yield pair


class RecordingCamera:
    """A recording played in real time, as if it were a camera."""

    def __init__(self, config: CameraConfig) -> None:
        path, self._fps = Path(config.path or ""), config.fps
        _length(path)
        self.identity = f"recording {path}"
        rounds = itertools.count() if config.loop else range(1)
        self._images = (image for _ in rounds for image in read_frames(path))

    def read(self) -> Frame | None:
        image = next(self._images, None)
        if image is None:
            return None
        # On the clock's own beat, so that two recordings stay in step.
        time.sleep(-time.monotonic() % (1 / self._fps))
        return Frame(image, time.monotonic())

    def expose(self, stops: float) -> None:
        """It was exposed when it was recorded."""

    def close(self) -> None:
        self._images.close()


def recordings_in(folder: Path) -> tuple[list[Path], list[Path]]:
    """A folder's subfolders and videos, then its loose pictures. It must hold one or the other."""
    try:
        entries = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
        parts = [
            path
            for path in entries
            if (any(path.glob("[!.]*")) if path.is_dir() else path.suffix.lower() in VIDEO_SUFFIXES)
        ]
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}. Check the path.") from error
    has_loose = not parts or any(path.suffix.lower() in SUFFIXES for path in entries)
    return parts, list_photos(folder) if has_loose else []


def _is_video(path: Path) -> bool:
    return path.is_file() and path.suffix.lower() not in SUFFIXES


def _photos(path: Path) -> list[Path]:
    return [path] if path.is_file() else list_photos(path)


def _length(path: Path) -> int:
    if not _is_video(path):
        return len(_photos(path))
    video = _open_video(path)
    length, readable = int(video.get(cv2.CAP_PROP_FRAME_COUNT)), video.grab()
    video.release()
    if not readable:
        raise InputError(
            f"{path} is not a video, or is truncated. Name a video file or a folder of pictures."
        )
    return length


def read_frames(path: Path) -> Generator[Image, None, None]:
    if not _is_video(path):
        yield from map(read_photo, _photos(path))
        return
    video = _open_video(path)
    promised, count = int(video.get(cv2.CAP_PROP_FRAME_COUNT)), 0
    try:
        while (read := video.read())[0]:
            count += 1
            yield read[1]
    finally:
        video.release()
    # Some containers only estimate their length.
    if count < 0.9 * promised - 1:
        raise InputError(f"{path} is truncated after {count} of {promised} frames. Copy it again.")


def _open_video(path: Path) -> cv2.VideoCapture:
    # Absolute, so that FFmpeg never takes a file's name for a URL.
    return cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)


def _check_equal_lengths(sources: Mapping[Band, Path], lengths: list[int]) -> None:
    if not sources:
        raise InputError("Nothing to read. Give --vis, --nir or both.")
    if len(set(lengths)) > 1:
        counts = " and ".join(
            f"{p} has {n}" for p, n in zip(sources.values(), lengths, strict=True)
        )
        raise InputError(f"The bands cannot be paired: {counts} frames. Give the same number.")
