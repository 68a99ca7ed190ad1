"""Training and converting. Each command imports what it needs when it runs."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from edge.cli.shell import ConfigFile, new_app, run_app
from edge.config import load_config
from export.cli import evaluate
from export.cli.options import TRAINING, BundleFolder, Data, Settings, require
from export.train.recipe import Recipe, Stage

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
    settings: Settings = None,
    config: ConfigFile = None,
) -> None:
    """Train the gate, the ViT, the hallucination network and the low-rank embedding."""
    held_out, models = tuple(sorted(hold_out or ())), load_config(config).models
    recipe = Recipe(held_out=held_out, site=site, start=start).changed(settings or [])
    require(*TRAINING)
    from edge.bundle.loader import Bundle
    from export.train.run import Run

    Run(out, data, recipe, Bundle(models.folder, models.bundle)).train(only or list(Stage))
    print(f"Next: nightgate-export convert {out} --data {data} --out BUNDLE")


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
