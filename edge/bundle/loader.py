"""A bundle on disk, whose models are checked as they load."""

from __future__ import annotations

import hashlib
import json
from importlib import resources
from pathlib import Path

from edge.bundle.download import download
from edge.bundle.manifest import GATE_ROLES, ModelEntry, Role, read_manifest
from edge.bundle.rewrites import rewrite
from edge.bundle.session import Model
from edge.errors import ModelError

SHIPPED = Path(str(resources.files("nightgate_models")))


class Bundle:
    def __init__(self, third_party: Path, folder: Path | None = None) -> None:
        self.folder = folder or SHIPPED
        self.third_party = third_party
        self.manifest = read_manifest(self.folder)

    def path(self, role: Role) -> Path:
        entry = self.manifest.models[role]
        return (self.third_party if entry.hub_repo else self.folder) / entry.file

    def content(self, role: Role) -> bytes:
        """The model's file, downloaded if need be, and verified."""
        entry, path = self.manifest.models[role], self.path(role)
        try:
            if entry.hub_repo and not path.exists():
                download(entry, entry.hub_repo, self.third_party)
            content = path.read_bytes()
        except OSError as error:
            raise ModelError(f"Cannot read {path}: {error.strerror}. {_fix(entry)}") from error
        if hashlib.sha256(content).hexdigest() != entry.sha256:
            raise ModelError(
                f"{path} has the wrong SHA-256 hash: it is damaged, or another version. "
                + _fix(entry)
            )
        return content

    def load(self, role: Role) -> Model:
        entry, content = self.manifest.models[role], self.content(role)
        try:
            model = Model(role, rewrite(content, entry), entry.input)
            passed = model.gives(entry.answer)
        except Exception as error:  # ONNX Runtime's errors share no base class.
            raise ModelError(
                f"ONNX Runtime cannot run {self.path(role)}: {error}. Upgrade onnxruntime."
            ) from error
        if not passed:
            raise ModelError(
                f"{self.path(role)} failed its known-answer test, so its results cannot be "
                "trusted here. Reinstall onnxruntime and the bundle."
            )
        return model

    @property
    def embedding_version(self) -> str:
        """Names all that shapes a template, so that a stale one is noticed and remade."""
        return self._version(("recogniser", "hallucination"))

    @property
    def matching_version(self) -> str:
        """Names all that a site's calibration starts from."""
        return self._version(("recogniser", "hallucination", "low_rank"))

    @property
    def liveness_version(self) -> str:
        """Names all that shapes a liveness verdict, so that a change is tested before it runs."""
        limits = self.manifest.thresholds
        settings = (limits.attack_below, limits.live_from, limits.far_allowance)
        return self._version((*GATE_ROLES, "vit"), *settings)

    def _version(self, roles: tuple[Role, ...], *settings: float) -> str:
        entries = [entry for role in roles if (entry := self.manifest.models.get(role))]
        shaping = [
            (e.sha256, e.input.channels, e.input.low, e.input.high, e.int8_ranges, e.reject_below)
            for e in entries
        ]
        return hashlib.sha256(json.dumps([shaping, settings]).encode()).hexdigest()[:16]


def _fix(entry: ModelEntry) -> str:
    if entry.hub_repo:
        return f"Delete it to have it downloaded again from Hugging Face ({entry.hub_repo})."
    return "Copy the bundle again, or reinstall Nightgate."
