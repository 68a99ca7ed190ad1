"""Who gets an answer: signing in, and the checks on every request."""

from __future__ import annotations

import ipaddress
import secrets
import socket
from contextlib import ExitStack
from urllib.parse import urlsplit

from flask import Blueprint, Response, abort, g, jsonify, redirect, render_template, request
from flask.typing import ResponseReturnValue

from edge.errors import InputError
from edge.operations import accounts
from edge.operations.audit import acting_as
from edge.web.services import SHARED
from edge.web.sessions import Session
from edge.web.visit import Answer, config, services, session, typed

pages = Blueprint("guard", __name__)

_OPEN_TO_ALL = {"static", "guard.sign_in_page", "guard.sign_in"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' data:; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def is_scripted() -> bool:
    return "X-CSRF-Token" in request.headers


@pages.before_app_request
def check() -> ResponseReturnValue | None:
    if not _is_our_name(request.host):
        abort(Response("Unknown host name. Add it to `names` in [console].", 421, {}, "text/plain"))
    changes = request.method not in ("GET", "HEAD")
    if changes and request.origin not in (None, request.host_url.rstrip("/")):
        abort(403, "This came from another site's page, so nothing was done.")
    if request.endpoint in _OPEN_TO_ALL:
        return None
    if (found := _signed_in()) is None:
        return ("Sign in again.", 401) if changes or is_scripted() else redirect("/sign-in")
    sent = request.headers.get("X-CSRF-Token", "").encode()
    if changes and not secrets.compare_digest(sent, found.csrf.encode()):
        abort(403, "This page is out of date, so nothing was done. Load it again.")
    g.session, g.acting = found, ExitStack()
    g.acting.enter_context(acting_as(found.actor))
    return None


@pages.after_app_request
def protect(response: Response) -> Response:
    response.headers.update(_HEADERS)
    if request.endpoint != "static":
        response.headers["Cache-Control"] = "no-store"
    # The server would take what is left of a refused upload into memory, all at once.
    while request.content_length and request.input_stream.read(2**16):
        pass
    return response


@pages.teardown_app_request
def stop_acting(_error: BaseException | None) -> None:
    g.pop("acting", ExitStack()).close()


@pages.get("/sign-in")
def sign_in_page() -> str:
    has_users = bool(accounts.password_hashes(config()))
    return render_template("sign_in.html", by_code=_is_shared(), has_users=has_users)


@pages.post("/sign-in")
def sign_in() -> Response:
    sessions, address = services().sessions, request.remote_addr or ""
    # Read first: a slow sender must not hold up those who sign in after it.
    code, user, password = typed("code"), typed("user"), request.form.get("password", "")

    def by_password() -> Session | None:
        known = accounts.check_password(config(), user, password)
        return known and sessions.begin(*known)

    if _is_shared():
        found = sessions.guess(address, lambda: sessions.redeem(code))
        refusal = "That code is wrong, or was used. `nightgate console --share` makes a new one."
    else:
        found, refusal = sessions.guess(address, by_password), "Wrong name or password."
    if found is None:
        raise InputError(refusal)
    with acting_as(found.actor):
        accounts.note_sign_in(config(), address)
    response = jsonify(go="/")
    response.set_cookie(
        _cookie(), found.token, secure=request.is_secure, httponly=True, samesite="Strict"
    )
    return response


@pages.post("/sign-out")
def sign_out() -> Answer:
    services().sessions.end(session())
    return {"go": "/sign-in"}


def _signed_in() -> Session | None:
    found = services().sessions.find(request.cookies.get(_cookie(), ""))
    if found is None or found.is_guest != _is_shared():
        return None
    if found.is_guest or accounts.password_hashes(config()).get(found.user) == found.password_hash:
        return found
    return None


def _is_shared() -> bool:
    return SHARED in request.environ


def _cookie() -> str:
    """A browser keeps cookies by host alone, and one host may have many terminals' ports."""
    return f"nightgate-{config().terminal.id}-{request.environ['SERVER_PORT']}"


def _is_our_name(host: str) -> bool:
    """Another site can point its own name at this terminal, but it cannot own an address."""
    own = socket.gethostname()
    names = {each.lower() for each in ("localhost", own, f"{own}.local", *config().console.names)}
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name in names or bool(ipaddress.ip_address(name))
    except ValueError:
        return False
