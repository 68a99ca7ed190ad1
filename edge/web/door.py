"""Testing the door, and locking it down."""

from __future__ import annotations

from flask import Blueprint, render_template

from edge.errors import StoreError
from edge.operations.latches import set_latch
from edge.web.visit import Answer, config, done, running, typed
from firmware_bridge.board import Signal

pages = Blueprint("door", __name__, url_prefix="/door")


@pages.get("")
def page() -> str:
    return render_template("door.html", signals=Signal)


@pages.get("/state")
def state() -> str:
    return render_template("door_state.html")


@pages.post("/unlock")
def unlock() -> Answer:
    running().unlock(typed("card") or None)
    if typed("card"):
        return {"said": "Sent. If the panel shows another number, check its card format."}
    return {"said": "The board took the pulse. Check that the door unlocks, and locks again."}


@pages.post("/show/<any(granted, denied, come_closer):signal>")
def show(signal: str) -> Answer:
    running().show(Signal(signal))
    return {"said": "Sent."}


@pages.post("/lockdown")
def lock_down() -> Answer:
    # The terminal first, because it obeys even if the disk cannot save it.
    running().lock_down()
    try:
        set_latch(config(), "lockdown", on=True)
    except StoreError as error:
        raise StoreError(f"Locked down, but a restart would lift it. {error}") from error
    return done(None)


@pages.post("/release")
def release() -> Answer:
    running().lift("lockdown")
    return done("The lockdown is over.")


@pages.post("/clear-tamper")
def clear_tamper() -> Answer:
    running().lift("tamper")
    return done("The tamper alarm is cleared. It returns if the housing is open.")
