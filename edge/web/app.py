"""The Flask application."""

from __future__ import annotations

import logging
from datetime import datetime

from flask import Flask, g, render_template
from flask.typing import ResponseReturnValue
from jinja2 import StrictUndefined
from markupsafe import Markup, escape
from werkzeug.exceptions import HTTPException

from edge.access.rules import Terms
from edge.errors import NightgateError
from edge.operations.rules import version_of
from edge.web import access, commission, door, enrolment, events, guard, health, live, people, words
from edge.web.services import Services
from edge.web.uploads import MAX_FILE_BYTES
from edge.web.visit import config, running

log = logging.getLogger(__name__)

MAX_FORM_BYTES = 200_000


def make_app(services: Services) -> Flask:
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = MAX_FORM_BYTES
    app.extensions["nightgate"] = services
    for module in (guard, live, people, enrolment, access, events, commission, door, health):
        app.register_blueprint(module.pages)
    app.register_error_handler(Exception, _explain)
    app.context_processor(_on_every_page)
    pages = app.jinja_env
    pages.undefined, pages.trim_blocks, pages.lstrip_blocks = StrictUndefined, True, True
    pages.globals.update(words=words, max_file_bytes=MAX_FILE_BYTES, unlimited=Terms())
    pages.filters.update(
        with_code=_with_code,
        with_options=words.with_options,
        version=version_of,
        local=_local,
        thousands="{:,}".format,
        mode=words.MODES.get,
        twice=lambda name: (name, name),
        worded=lambda code: (code, words.reason(code)),
    )
    return app


def _on_every_page() -> dict[str, object]:
    return {"settings": config(), "state": running().state(), "visitor": g.get("session")}


def _explain(error: Exception) -> ResponseReturnValue:
    if isinstance(error, HTTPException):
        message, status = str(error.description), error.code or 500
    elif isinstance(error, NightgateError):
        message, status = str(error), 400
    else:
        # By its kind alone: the text may hold a name, and erasure cannot reach the journal.
        log.error("A console page failed with %s.", type(error).__name__)
        message, status = f"The terminal could not do that: unexpected {error!r}", 500
    if guard.is_scripted():
        return {"error": _with_code(message)}, status
    return render_template("error.html", message=message), status


def _with_code(text: str) -> Markup:
    """Messages put commands between backticks."""
    parts = enumerate(text.split("`"))
    return Markup().join(Markup("<code>%s</code>") % p if n % 2 else escape(p) for n, p in parts)


def _local(time: str, layout: str = "%Y-%m-%d %H:%M:%S") -> str:
    return f"{datetime.fromisoformat(time).astimezone(config().clock.time_zone):{layout}}"
