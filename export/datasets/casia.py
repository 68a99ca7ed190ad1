"""CASIA NIR-VIS 2.0, in its official layout and protocol."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path

from edge.errors import InputError
from edge.values import Band
from export.datasets.folders import Item, by_lower_name, folder_holding
from export.datasets.split import SPLIT, Part

NAME = "CASIA NIR-VIS 2.0"
# The protocol's first view, for tuning, and the ten folds of its second, for reporting.
TUNING_FOLD, TEST_FOLDS = "dev", tuple(map(str, range(1, 11)))

# Each of a list's thousands of lines passes through the same few folders.
_inside = lru_cache(maxsize=16)(by_lower_name)


def find_root(folder: Path) -> Path | None:
    return folder_holding("protocols", folder)


def read_fold(root: Path, fold: str) -> dict[Part, list[Item]]:
    """Thresholds need people of their own, so a fifth of the training people is set aside."""
    if fold not in (TUNING_FOLD, *TEST_FOLDS):
        raise InputError(f"{NAME} has no fold {fold!r}. Give --fold {TUNING_FOLD}, or 1 to 10.")
    training = _read(root, "vis", "train", fold) + _read(root, "nir", "train", fold)
    return {
        "train": [item for item in training if SPLIT.part(item.person) != "validation"],
        "validation": [item for item in training if SPLIT.part(item.person) == "validation"],
        "test": _read(root, "vis", "gallery", fold) + _read(root, "nir", "probe", fold),
    }


def _read(root: Path, band: Band, use: str, fold: str) -> list[Item]:
    r"""Each line is like `s2\NIR\10117\016.bmp`: session, band, person and picture."""
    listing = _locate(root, ["protocols", f"{band}_{use}_{fold}.txt"])
    lines = listing.read_text("utf-8-sig", "replace").replace("\\", "/").split()
    paths = [_locate(root, line.split("/")) for line in lines]
    return [Item(path, NAME, person=path.parent.name, band=band) for path in paths]


def _locate(root: Path, names: list[str]) -> Path:
    path = root
    for name in names:
        if name.lower() not in _inside(path):
            raise InputError(f"{root} has no {'/'.join(names)}. Unpack the whole of {NAME} there.")
        path = _inside(path)[name.lower()]
    return path
