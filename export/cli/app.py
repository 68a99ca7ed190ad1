"""The commands. Each command imports what it needs when it runs."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from edge.cli.shell import ConfigFile, new_app, run_app
from edge.config import load_config
from export.cli import convert, evaluate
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
    fold: Annotated[
        str | None, typer.Option(help="Of CASIA: dev, the default, or 1 to 10.")
    ] = None,
    settings: Settings = None,
    bundle: BundleFolder = None,
    config: ConfigFile = None,
) -> None:
    """Train the gate, the ViT, the hallucination network and the low-rank embedding."""
    loaded = load_config(config).with_bundle(bundle)
    recipe = Recipe(
        held_out=tuple(sorted(hold_out or ())),
        site=site,
        start=start,
        fold=fold,
    ).changed(settings or [])
    require(*TRAINING)
    from edge.bundle.loader import Bundle
    from export.train.run import Run

    run = Run(out, data, recipe, Bundle.on_cpu(loaded))
    run.train(only or (list(Stage) if (data / "liveness").is_dir() else MATCHER))
    options = f"--data {data}" + (f" --bundle {bundle}" if bundle else "")
    print(f"Next: nightgate-export convert {out} {options} --out BUNDLE")


app.command()(convert.convert)
app.add_typer(evaluate.app, name="evaluate")


def main() -> None:
    run_app(app)
