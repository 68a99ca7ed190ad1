"""How the terminal is, and how it has been."""

from __future__ import annotations

import time

import numpy as np
from flask import Blueprint, render_template

from edge.web.history import Sample
from edge.web.plots import Plot, plot
from edge.web.visit import running, services

pages = Blueprint("health", __name__, url_prefix="/health")


@pages.get("")
def page() -> str:
    return render_template("health.html", **_figures())


@pages.get("/figures")
def figures() -> str:
    return render_template("health_figures.html", **_figures())


def _figures() -> dict[str, object]:
    status = running().status()
    samples = [*services().history.samples.copy(), Sample.of(time.monotonic(), status)]
    return {"status": status, "plots": _plots(samples)}


def _plots(samples: list[Sample]) -> list[Plot]:
    of = dict(zip(Sample._fields, np.array(samples).T, strict=True))
    wanted = {
        ("Frames a second", ""): {"Visible": of["vis_fps"], "Infrared": of["nir_fps"]},
        ("Time to judge a face", " ms"): {"": of["judging_ms"]},
        ("Decisions since the start", ""): {"Granted": of["granted"], "Denied": of["denied"]},
        ("Temperature", " °C"): {"": of["temperature_c"]},
        ("Free disk", " GB"): {"": of["disk_free_mb"] / 1024},
        ("Events waiting for the broker", ""): {"": of["backlog"]},
    }
    plots = (plot(title, unit, of["time_s"], lines) for (title, unit), lines in wanted.items())
    return [each for each in plots if each.lines]
