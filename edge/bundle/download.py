"""Fetching other people's models from Hugging Face, pinned by hash."""

from __future__ import annotations

import hashlib
import logging
import tempfile
from pathlib import Path

from edge.bundle.manifest import ModelEntry
from edge.errors import ModelError

log = logging.getLogger(__name__)


def download(entry: ModelEntry, repo: str, folder: Path) -> None:
    """Puts the file in `folder`, whole and verified, or leaves nothing there."""
    # Slow to import, and needed once in a terminal's life.
    from huggingface_hub import hf_hub_download

    log.info("Downloading %s from Hugging Face into %s", entry.file, folder)
    by_hand = (
        f"Fetch it from https://huggingface.co/{repo} on any machine, put it in a folder, and "
        "name that folder in NIGHTGATE_MODELS."
    )
    try:
        folder.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(dir=folder, prefix=".download-")
    except OSError as error:
        raise ModelError(
            f"{entry.file} is not in {folder}, and cannot be saved there: {error.strerror}. "
            + by_hand
        ) from error
    with scratch:
        try:
            fetched = Path(hf_hub_download(repo, entry.file, local_dir=scratch.name))
        except Exception as error:  # The client's errors come from several HTTP libraries.
            raise ModelError(
                f"{entry.file} is not in {folder}, and Hugging Face did not serve it "
                f"({type(error).__name__}). {by_hand}"
            ) from error
        if hashlib.sha256(fetched.read_bytes()).hexdigest() != entry.sha256:
            raise ModelError(
                f"The downloaded {entry.file} does not have the pinned SHA-256, and was "
                f"discarded. Check for a proxy that alters downloads. {by_hand}"
            )
        fetched.replace(folder / entry.file)
