"""Training and converting. Each command imports what it needs when it runs."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from edge.cli.shell import ConfigFile, new_app, run_app
from edge.config import load_config
from export.cli import evaluate
from export.cli.options import TRAINING, BundleFolder, Data, Settings, require
from export.train.recipe import MATCHER, Recipe, Stage

app = new_app("Train Nightgate's models, convert them to a bundle, and measure it.")


@app.command()
def train(
    data: Data,
    out: Annotated[Path, typer.Option(help="The run's folder. Repeat the command to resume.")],
    only: Annotated[list[Stage] | None, typer.Option(help="Train just this. Repeatable.")] = None,
    hold_out: Annotated[
        list[str] | None, typer.Option(metavar="CAMERA", help="Leave it out. Repeatable.")
    ] = None,
    site: Annotated[
        Path | None, typer.Option(help="Samples from `nightgate commission --export`.")
    ] = None,
    start: Annotated[Path | None, typer.Option(help="A run whose ViT to go on from.")] = None,
    recogniser: Annotated[
        Path | None, typer.Option(metavar="FILE", help="An ONNX recogniser, in place of SFace.")
    ] = None,
    fold: Annotated[
        str | None, typer.Option(help="Of CASIA: dev, the default, or 1 to 10.")
    ] = None,
    settings: Settings = None,
    bundle: BundleFolder = None,
    config: ConfigFile = None,
) -> None:
    """Train the gate, the ViT, the hallucination network and the low-rank embedding."""
    models = load_config(config).with_bundle(bundle).models
    recipe = Recipe(
        held_out=tuple(sorted(hold_out or ())),
        site=site,
        start=start,
        recogniser_file=recogniser and recogniser.absolute(),
        fold=fold,
    ).changed(settings or [])
    require(*TRAINING)
    from edge.bundle.loader import Bundle
    from export.train.run import Run

    run = Run(out, data, recipe, Bundle(models.folder, models.bundle))
    run.train(_stages(only, data, recipe))
    options = f"--data {data}" + (f" --bundle {bundle}" if bundle else "")
    print(f"Next: nightgate-export convert {out} {options} --out BUNDLE")


def _stages(only: list[Stage] | None, data: Path, recipe: Recipe) -> Sequence[Stage]:
    """A new recogniser needs the low-rank stage, and no other. Pairs train only the matcher."""
    if recipe.recogniser_file:
        return [*(only or []), Stage.LOW_RANK]
    return only or (list(Stage) if (data / "liveness").is_dir() else MATCHER)


@app.command()
def convert(
    run: Annotated[Path, typer.Argument(help="The folder that `train` wrote.")],
    data: Data,
    out: Annotated[Path, typer.Option(help="A new folder for the bundle.")],
    bundle: BundleFolder = None,
    config: ConfigFile = None,
) -> None:
    """Quantize a run's models and write a bundle. What it did not train comes from --bundle."""
    models = load_config(config).with_bundle(bundle).models
    require(*TRAINING)
    from edge.bundle.loader import Bundle
    from export.convert.bundle import convert

    for entry in convert(run, data, Bundle(models.folder, models.bundle), out).models.values():
        if not entry.hub_repo:
            print(f"{entry.file:20} {(out / entry.file).stat().st_size:>10,} bytes")
    print(f'To use it, set bundle = "{out.absolute()}" under [models] in the configuration.')


app.add_typer(evaluate.app, name="evaluate")


def main() -> None:
    run_app(app)
