"""The `nightgate-export` command."""

from __future__ import annotations

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from edge.cli.shell import ConfigFile, new_app, run_app
from edge.config import Config, load_config
from edge.errors import InputError
from export.train.recipe import Recipe, Stage, VitRecipe

if TYPE_CHECKING:
    from edge.bundle.loader import Bundle

app = new_app("Train Nightgate's models, convert them to a bundle, and measure it.")
evaluate = new_app("Measure a bundle on people and cameras that it was not trained on.")

Data = Annotated[Path, typer.Option(help="The data folder; docs/training.md shows its layout.")]
BundleFolder = Annotated[Path | None, typer.Option(help="Default: the configured bundle.")]
DEFAULTS = Recipe()


@app.command()
def train(
    data: Data,
    out: Annotated[Path, typer.Option(help="The run's folder. Repeat the command to resume.")],
    only: Annotated[list[Stage] | None, typer.Option(help="Train just this. Repeatable.")] = None,
    hold_out: Annotated[
        list[str] | None, typer.Option(metavar="CAMERA", help="Leave it out. Repeatable.")
    ] = None,
    vit_steps: Annotated[int, typer.Option(min=1)] = DEFAULTS.vit.steps,
    hallucination_steps: Annotated[int, typer.Option(min=1)] = DEFAULTS.hallucination_steps,
    gate_samples: Annotated[int, typer.Option(min=0)] = DEFAULTS.gate_samples,
    config: ConfigFile = None,
) -> None:
    """Train the gate, the ViT, the hallucination network and the low-rank embedding."""
    _require_training_libraries()
    from export.train.run import Run

    recipe = Recipe(
        vit=VitRecipe(steps=vit_steps),
        hallucination_steps=hallucination_steps,
        gate_samples=gate_samples,
        held_out=tuple(sorted(hold_out or ())),
    )
    Run(out, data, recipe, _bundle(load_config(config))).train(only or list(Stage))
    print(f"Next: nightgate-export convert {out} --data {data} --out BUNDLE")


@app.command()
def convert(
    run: Annotated[Path, typer.Argument(help="The folder that `train` wrote.")],
    data: Data,
    out: Annotated[Path, typer.Option(help="A new folder for the bundle.")],
    config: ConfigFile = None,
) -> None:
    """Quantize a run's models, set their thresholds, and write a bundle."""
    _require_training_libraries()
    from export.convert import bundle

    manifest = bundle.convert(run, data, _bundle(load_config(config)), out)
    for entry in manifest.models.values():
        if not entry.hub_repo:
            print(f"{entry.file:20} {(out / entry.file).stat().st_size:>10,} bytes")
    print(f'To use it, set bundle = "{out.absolute()}" under [models] in the configuration.')


@evaluate.command()
def liveness(
    data: Data,
    camera: Annotated[
        list[str] | None, typer.Option(help="A camera that was held out. Repeatable.")
    ] = None,
    bundle: BundleFolder = None,
    config: ConfigFile = None,
) -> None:
    """Attacks accepted and live faces refused, frame by frame."""
    from export.evaluate.liveness import report

    for line in report(_with_bundle(load_config(config), bundle), data, camera or []):
        print(line, flush=True)


@evaluate.command()
def matching(data: Data, bundle: BundleFolder = None, config: ConfigFile = None) -> None:
    """Strangers accepted and enrolled people missed, on the test people."""
    from export.evaluate.matching import report

    for line in report(_with_bundle(load_config(config), bundle), data):
        print(line, flush=True)


def _with_bundle(config: Config, folder: Path | None) -> Config:
    models = config.models.model_copy(update={"bundle": folder or config.models.bundle})
    return config.model_copy(update={"models": models})


def _bundle(config: Config) -> Bundle:
    from edge.bundle.loader import Bundle

    return Bundle(config.models.folder, config.models.bundle)


def _require_training_libraries() -> None:
    if missing := [name for name in ("torch", "sklearn", "safetensors") if not find_spec(name)]:
        raise InputError(
            f"This command needs {', '.join(missing)}. In a checkout, run: pip install '.[train]'"
        )


app.add_typer(evaluate, name="evaluate")


def main() -> None:
    run_app(app)
