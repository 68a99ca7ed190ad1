"""A bundle on disk, whose models are checked as they load."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Collection
from importlib import resources
from pathlib import Path

from edge.bundle.download import download
from edge.bundle.installed import bundle_in_use
from edge.bundle.manifest import (
    FILE_NAME,
    FORMATS,
    GATE_ROLES,
    NEURAL_ROLES,
    ROLES,
    File,
    Role,
    read_manifest,
)
from edge.bundle.runtimes import LITERT, OLD_LITERT, installed_litert
from edge.bundle.session import Model
from edge.config import Config
from edge.errors import ModelError
from edge.values import Runtime

SHIPPED = Path(str(resources.files("nightgate_models")))


class Bundle:
    def __init__(
        self, third_party: Path, folder: Path | None = None, runtime: Runtime | None = None
    ) -> None:
        """`runtime` overrides the one that the bundle was made for."""
        self.folder, self.third_party, self._runtime = folder or SHIPPED, third_party, runtime
        self.manifest = read_manifest(self.folder)

    @staticmethod
    def of(config: Config) -> Bundle:
        return Bundle(config.models.folder, bundle_in_use(config), config.models.runtime)

    @staticmethod
    def on_cpu(config: Config) -> Bundle:
        """For a workstation, which need not have the GPU that the bundle was made for."""
        bundle = Bundle(config.models.folder, bundle_in_use(config))
        bundle.manifest = bundle.manifest.model_copy(update={"runtime": "litert"})
        return bundle

    def path(self, role: Role) -> Path:
        entry = self.manifest.models[role]
        return (self.third_party if entry.hub_repo else self.folder) / entry.file

    def content(self, role: Role) -> bytes:
        """The model's own file, downloaded if need be, and verified."""
        entry, path = self.manifest.models[role], self.path(role)
        if entry.hub_repo and not os.path.lexists(path):
            download(entry, entry.hub_repo, self.third_party)
        return _verified(path, entry.sha256, entry.hub_repo)

    def files(self, roles: Collection[Role] = ROLES) -> dict[str, bytes]:
        """The manifest, and all that the folder holds for these models, verified."""
        entries = [entry for role, entry in self.manifest.models.items() if role in roles]
        own: list[File] = [entry for entry in entries if not entry.hub_repo]
        own += [build for entry in entries for build in entry.builds.values()]
        files = {each.file: _verified(self.folder / each.file, each.sha256) for each in own}
        return {FILE_NAME: (self.folder / FILE_NAME).read_bytes(), **files}

    def load(self, role: Role) -> Model:
        entry, runtime = self.manifest.models[role], self._runtime_of(role)
        try:
            content, answer = self._runnable(role, runtime)
            model = Model(role, content, entry.input, runtime)
            passed = model.gives(answer)
        except ModelError:
            raise
        except OSError as error:
            raise ModelError(
                f"Cannot convert the {role} model: {error}. It needs 80 MB of temporary files. "
                "Free some space, or install a converted bundle."
            ) from error
        except Exception as error:  # The runtimes' errors share no base class.
            raise ModelError(
                f"{runtime} cannot run the {role} model: {error}. {_fix(runtime)}"
            ) from error
        if not passed:
            raise ModelError(
                f"On {runtime}, the {role} model of {self.folder} failed its known-answer test, so "
                f"its results cannot be trusted here. {_fix(runtime)}"
            )
        return model

    def _runtime_of(self, role: Role) -> Runtime:
        """A GPU gets the recogniser alone: the rest are too small to repay the trip."""
        if role not in NEURAL_ROLES:
            return "onnx"
        wanted = self._runtime or self.manifest.runtime
        if wanted == "onnx" or (wanted != "litert" and role == "recogniser"):
            return wanted
        entry, library = self.manifest.models[role], installed_litert()
        build = entry.builds.get("tflite")
        if build:
            can_run = library == LITERT or (
                library == OLD_LITERT and build.quantization == "weights"
            )
        else:
            can_run = library == LITERT and entry.rewrite is not None
        if self._runtime == "litert" and not can_run:
            raise ModelError(
                f"{self.folder} has no {role} model that an installed LiteRT can run. Install "
                "ai-edge-litert, or leave out `runtime` from [models]."
            )
        return "litert" if can_run else "onnx"

    def _runnable(self, role: Role, runtime: Runtime) -> tuple[bytes, list[float]]:
        """With its known answer."""
        entry = self.manifest.models[role]
        if runtime in FORMATS and (build := entry.builds.get(FORMATS[runtime])):
            return _verified(self.folder / build.file, build.sha256), build.answer
        if entry.rewrite is None:
            return self.content(role), entry.answer
        # Slow to import, and a converted bundle never needs it.
        from edge.bundle.rewrites import rewrite

        answer = entry.int8_answer if runtime == "onnx" and entry.int8_answer else entry.answer
        return rewrite(self.content(role), entry, runtime), answer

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
            (e.sha256, e.input.channels, e.input.low, e.input.high, e.reject_below) for e in entries
        ]
        return hashlib.sha256(json.dumps([shaping, settings]).encode()).hexdigest()[:16]


def _verified(path: Path, sha256: str, hub_repo: str | None = None) -> bytes:
    fix = "Copy the bundle again, or reinstall Nightgate."
    if hub_repo:
        fix = f"Delete it to have it downloaded again from Hugging Face ({hub_repo})."
    try:
        content = path.read_bytes()
    except OSError as error:
        raise ModelError(f"Cannot read {path}: {error.strerror}. {fix}") from error
    if hashlib.sha256(content).hexdigest() != sha256:
        raise ModelError(
            f"{path} has the wrong SHA-256 hash: it is damaged, or another version. {fix}"
        )
    return content


def _fix(runtime: Runtime) -> str:
    if runtime == "litert" and installed_litert() == OLD_LITERT:
        return "tflite-runtime 2.14 needs NumPy 1. Install that, or ai-edge-litert."
    return "Reinstall that runtime and the bundle, or try another `runtime` under [models]."
