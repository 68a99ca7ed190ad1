"""`nightgate-export evaluate`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from edge.cli.choices import BandChoice
from edge.cli.shell import ConfigFile, new_app
from edge.config import load_config
from edge.errors import InputError
from export.cli.options import TRAINING, BundleFolder, Data, Settings, require
from export.train.recipe import Recipe

if TYPE_CHECKING:
    from edge.pipeline import Pipeline

app = new_app("Measure models on people and cameras that they were not trained on.")

Cameras = Annotated[
    list[str] | None, typer.Option("--camera", metavar="NAME", help="Only this. Repeatable.")
]
Det = Annotated[Path | None, typer.Option(metavar="FILE", help="Draw DET plots here.")]


@app.command()
def liveness(
    data: Annotated[Path, typer.Option(help="Plain folders, MSU-MFSD or NUAA.")],
    cameras: Cameras = None,
    band: Annotated[BandChoice, typer.Option(case_sensitive=False)] = BandChoice.vis,
    grey: Annotated[bool, typer.Option("--grey", help="Take the colour out first.")] = False,
    det: Det = None,
    bundle: BundleFolder = None,
    config: ConfigFile = None,
) -> None:
    """APCER for each kind of attack, BPCER, HTER and AUC, by frame and by visit.

    NUAA's normalized faces have no surroundings for the ViT, so on them every gate is fitted and
    scored instead.
    """
    from export.datasets import nuaa, showings
    from export.evaluate.liveness import report
    from export.evaluate.scores import judge_showings

    if root := nuaa.normalized_only(data):
        if det or cameras or bundle:
            raise InputError("On NUAA's normalized faces, leave out --det, --camera and --bundle.")
        require("sklearn")
        from export.evaluate import nuaa_table

        print(nuaa_table.report(root))
        return
    require(*["matplotlib"] if det else [])
    chosen, pipeline = showings.read_showings(data, cameras or []), _pipeline(config, bundle)
    trials = judge_showings(chosen, pipeline.detector, pipeline.judge, band.value, grey)
    print(report(trials))
    print(f"The ViT was trained on: {pipeline.bundle.manifest.models['vit'].training_data}.")
    if det:
        from export.evaluate.det import plot_det

        plot_det(trials, det)


@app.command()
def cross_camera(
    data: Data,
    out: Annotated[Path, typer.Option(help="For the runs. Repeat the command to resume.")],
    cameras: Cameras = None,
    shots: Annotated[bool, typer.Option(help="Also adapt on five shots, three ways.")] = True,
    det: Det = None,
    settings: Settings = None,
    config: ConfigFile = None,
) -> None:
    """Train without each camera in turn, and measure on it."""
    recipe, loaded = Recipe().changed(settings or []), load_config(config)
    require(*TRAINING, "matplotlib")
    from export.datasets.folders import camera_frames
    from export.evaluate.cross_camera import report
    from export.evaluate.det import plot_det
    from export.evaluate.folds import FIVE_SHOTS, UNSEEN, Fold

    names = cameras or sorted({item.domain for item in camera_frames(data)})
    folds = {name: Fold(name, out, data, recipe, loaded) for name in names}
    print(report(folds, UNSEEN + FIVE_SHOTS if shots else UNSEEN))
    if det:
        plot_det([trial for fold in folds.values() for trial in fold.trials("colour")], det)


@app.command()
def nir(data: Data, bundle: BundleFolder = None, config: ConfigFile = None) -> None:
    """Liveness on the reserved people's real NIR frames, and on simulated prints of them."""
    from export.evaluate.liveness import report
    from export.evaluate.nir import judge_nir

    print(report(judge_nir(data, _pipeline(config, bundle))))


@app.command()
def heat_map(
    pictures: Annotated[list[Path], typer.Argument(metavar="PICTURE...")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The picture to write.")],
    bundle: BundleFolder = None,
    config: ConfigFile = None,
) -> None:
    """Show which parts of each frame the ViT's verdict rests on."""
    require("matplotlib")
    from export.evaluate.heat_map import draw_heat_maps

    draw_heat_maps(_pipeline(config, bundle), pictures, out)
    print(f"Wrote {out}. It shows the faces.")


@app.command()
def matching(
    data: Annotated[Path, typer.Option(help="The data folder, real pairs, or CASIA NIR-VIS 2.0.")],
    plots: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Draw CMC, DET and a sheet of faces here.")
    ] = None,
    folds: Annotated[
        list[str] | None, typer.Option("--fold", help="Of CASIA: dev, or 1 to 10. Repeatable.")
    ] = None,
    bundle: BundleFolder = None,
    config: ConfigFile = None,
) -> None:
    """Rank-1, verification rates, and FPIR and FNIR by gallery size, on the test people."""
    from export.evaluate.matching import report

    if plots:
        require("matplotlib")
        if plots.is_file():
            raise InputError(f"{plots} is a file, but --plots takes a folder for three pictures.")
        plots.mkdir(parents=True, exist_ok=True)
    for section in report(data, _pipeline(config, bundle), folds or [], plots):
        print(section, flush=True)
    print("Bounds are one-sided, at 95%. A rate under its bound is extrapolated.")


@app.command()
def visits(
    data: Data,
    most: Annotated[int, typer.Option(min=1, help="Visits from each source.")] = 1000,
    bundle: BundleFolder = None,
    config: ConfigFile = None,
) -> None:
    """Strangers who stay and try one pose after another, through the daemon."""
    from export.evaluate.visits import report

    print(report(data, load_config(config).with_bundle(bundle), most))


@app.command()
def simulator(
    data: Data,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The picture to write.")],
    bundle: BundleFolder = None,
    config: ConfigFile = None,
) -> None:
    """Simulated NIR beside real NIR, in pictures and in scores."""
    require("matplotlib")
    from export.evaluate.simulator import report

    print(report(data, _pipeline(config, bundle), out))
    print(f"Wrote {out}. It shows faces.")


def _pipeline(config: Path | None, bundle: Path | None) -> Pipeline:
    from edge.pipeline import Pipeline

    return Pipeline(load_config(config).with_bundle(bundle))
