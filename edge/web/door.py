"""Testing the door, and locking it down."""

from __future__ import annotations

from flask import Blueprint, render_template

from edge.errors import StoreError
from edge.web.visit import Answer, done, running, typed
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
    if unsaved := running().lock_down():
        raise StoreError(unsaved)
    return done(None)


@pages.post("/release")
def release() -> Answer:
    running().lift("lockdown")
    return done("The lockdown is over.")


@pages.post("/clear-tamper")
def clear_tamper() -> Answer:
    running().lift("tamper")
    return done("The tamper alarm is cleared. It returns if the housing is open.")
