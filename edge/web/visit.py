"""What every page knows of the request in hand, and the ways in which it answers."""

from __future__ import annotations

import base64
import time
from collections.abc import Iterable, Iterator

import cv2
from flask import Response, current_app, g, request

from edge.config import Config
from edge.operations.running import Running
from edge.values import Image
from edge.web.services import Services
from edge.web.sessions import Session

CATCH_UP_S = 0.3
JPEG_QUALITY = 75
# About a millisecond of work, which is all that a decision then waits for.
PIECE_CHARACTERS = 10_000

Answer = dict[str, object]
"""For the script that sent a form."""


def services() -> Services:
    found: Services = current_app.extensions["nightgate"]
    return found


def running() -> Running:
    return services().running


def config() -> Config:
    return running().config


def session() -> Session:
    found: Session = g.session
    return found


def typed(name: str) -> str:
    return request.values.get(name, "").strip()


def done(notice: str | None, url: str = "", wait: bool = False) -> Answer:
    """With no `url`, the page that asked is loaded again.

    `wait` is for a change that the page shows from the terminal's own copy of the store.
    """
    time.sleep(CATCH_UP_S if wait else 0)
    session().notice = notice
    return {"go": url}


def data_url(image: Image) -> str:
    """Inside the answer, so that a face has no address and no cache keeps it."""
    jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1]
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.tobytes()).decode()}"


def download(name: str, kind: str, lines: Iterable[str]) -> Response:
    """Sent as it is read. The first piece is read here, so that a refusal is still a page."""
    pieces, give_way = _in_pieces(lines), running().give_way
    first = next(pieces)

    def paced() -> Iterator[str]:
        yield first
        for piece in pieces:
            yield piece
            give_way()

    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(paced(), mimetype=kind, headers=headers)


def _in_pieces(lines: Iterable[str]) -> Iterator[str]:
    piece = ""
    for line in lines:
        piece += line
        if len(piece) > PIECE_CHARACTERS:
            yield piece
            piece = ""
    yield piece
