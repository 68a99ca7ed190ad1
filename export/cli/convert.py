"""`nightgate-export convert`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from edge.bundle.manifest import NEURAL_ROLES, Input, NeuralRole
from edge.cli.shell import ConfigFile
from edge.config import load_config
from edge.errors import InputError
from export.cli.options import TRAINING, BundleFolder, Data, require
from export.convert.targets import Target


def convert(
    data: Data,
    out: Annotated[Path, typer.Option(help="A new folder for the bundle.")],
    run: Annotated[Path | None, typer.Argument(help="The folder that `train` wrote.")] = None,
    target: Annotated[
        Target,
        typer.Option(
            case_sensitive=False, help="any: terminals convert YuNet and SFace themselves."
        ),
    ] = Target.ANY,
    onnx: Annotated[
        list[str] | None,
        typer.Option(metavar="ROLE=FILE", help=f"Your own {', '.join(NEURAL_ROLES)}. Repeatable."),
    ] = None,
    bgr: Annotated[bool, typer.Option("--bgr", help="Your recogniser takes BGR, not RGB.")] = False,
    scale: Annotated[
        tuple[float, float],
        typer.Option(metavar="BLACK WHITE", help="As your recogniser takes them."),
    ] = (-1.0, 1.0),
    old_tflite: Annotated[
        bool, typer.Option("--old-tflite", help="Slower files that tflite-runtime 2.14 can run.")
    ] = False,
    allow_poor: Annotated[
        bool, typer.Option("--allow-poor", help="Even if a model often errs. Never for a door.")
    ] = False,
    bundle: BundleFolder = None,
    config: ConfigFile = None,
) -> None:
    """Quantize models as ONNX and TFLite, check them, and write a bundle.

    What is not given comes from --bundle.
    """
    settings, own = load_config(config).with_bundle(bundle), dict(map(_own_model, onnx or []))
    if not (run or own) and target is Target.ANY:
        raise InputError(
            "Nothing to convert. Give a run, --onnx, or a --target that names a machine."
        )
    if not abs(scale[0]) + abs(scale[1]) < float("inf") or scale[0] >= scale[1]:
        raise InputError("--scale takes the value of black, then the larger one of white: 0 255.")
    require(*TRAINING)
    from edge.bundle.loader import Bundle
    from export.convert.bundle import Order
    from export.convert.bundle import convert as write_bundle
    from export.convert.sources import USUAL_FEED
    from export.evaluate.table import table

    feed = Input(
        shape=USUAL_FEED.shape, channels="bgr" if bgr else "rgb", low=scale[0], high=scale[1]
    )
    order = Order(data, out, run, own, target, old_tflite, feed, allow_poor)
    rows = [
        [
            *(each.role, each.form, f"{each.size / 1e6:.2f}", f"{each.time_ms:.2f}"),
            *(
                each.task,
                f"{each.error:.2%}",
                "" if each.loss is None else f"{100 * each.loss:+.2f}",
            ),
        ]
        for each in write_bundle(order, Bundle.on_cpu(settings))
    ]
    if rows:
        print(table(["Model", "Form", "MB", "ms, here", "Task", "Error", "Loss, points"], rows))
    print(f"Wrote {out}. Next, here or on a terminal with a copy: nightgate bundle install {out}")


def _own_model(option: str) -> tuple[NeuralRole, Path]:
    name, _, file = option.partition("=")
    for role in NEURAL_ROLES:
        if role == name.strip().lower().replace("recognizer", "recogniser") and file:
            if not Path(file).expanduser().is_file():
                raise InputError(f"--onnx {option}: there is no such file. Check the path.")
            return role, Path(file).expanduser()
    raise InputError(f"--onnx {option}: write ROLE=FILE, with one of {', '.join(NEURAL_ROLES)}.")
