"""Who is signed in, the one-time code of a share, and slowing down guesses. All in memory."""

from __future__ import annotations

import math
import re
import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from edge.errors import InputError

T = TypeVar("T")

SHARE_S = 30 * 60
LONGEST_S, IDLE_S = 12 * 3600, 3600
MAX_SESSIONS, MAX_GUESSERS = 100, 10_000
FREE_GUESSES, LONGEST_WAIT_S = 3, 300
# No letter that can be misread as another, or as a digit.
_CODE_LETTERS, CODE_LENGTH = "ACDEFHJKMNPRTWXY3479", 10


@dataclass
class Session:
    user: str
    password_hash: str | None
    """As it was at sign-in. None for whoever came with a share's code."""
    ends_s: float
    seen_s: float
    token: str = field(default_factory=secrets.token_urlsafe)
    csrf: str = field(default_factory=secrets.token_urlsafe)
    notice: str | None = None
    """For the next page."""

    def take_notice(self) -> str | None:
        notice, self.notice = self.notice, None
        return notice

    @property
    def is_guest(self) -> bool:
        return self.password_hash is None

    @property
    def actor(self) -> str:
        return f"console guest of {self.user}" if self.is_guest else f"console user {self.user}"


@dataclass
class _Invitation:
    code: str | None
    by: str
    ends_s: float


class Sessions:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._changing, self._guessing = clock, threading.Lock(), threading.Lock()
        self._open: dict[str, Session] = {}
        self._invitation: _Invitation | None = None
        self._wrong: dict[str, tuple[int, float]] = {}
        """By address: its wrong guesses in a row, and when it may guess again."""

    def begin(self, user: str, password_hash: str | None, ends_s: float | None = None) -> Session:
        now_s = self._clock()
        session = Session(user, password_hash, ends_s or now_s + LONGEST_S, now_s)
        with self._changing:
            self._open[session.token] = session
            _drop_oldest(self._open, MAX_SESSIONS)
        return session

    def find(self, token: str) -> Session | None:
        session, now_s = self._open.get(token), self._clock()
        if session is None or now_s >= min(session.ends_s, session.seen_s + IDLE_S):
            return None
        session.seen_s = now_s
        return session

    def end(self, session: Session) -> None:
        with self._changing:
            self._open.pop(session.token, None)

    def invite(self, by: str) -> str:
        code = "".join(secrets.choice(_CODE_LETTERS) for _ in range(CODE_LENGTH))
        self._invitation = _Invitation(code, by, self._clock() + SHARE_S)
        return f"{code[:5]}-{code[5:]}"

    @property
    def is_shared(self) -> bool:
        invitation = self._invitation
        return invitation is not None and self._clock() < invitation.ends_s

    def redeem(self, typed: str) -> Session | None:
        """Call it inside `guess`."""
        invitation, code = self._invitation, re.sub(r"\W", "", typed).upper().encode()
        if not (invitation and invitation.code and self.is_shared):
            return None
        if not secrets.compare_digest(code, invitation.code.encode()):
            return None
        invitation.code = None
        return self.begin(invitation.by, None, invitation.ends_s)

    def end_invitation(self) -> None:
        with self._guessing, self._changing:
            self._invitation = None
            self._open = {token: each for token, each in self._open.items() if not each.is_guest}

    def guess(self, address: str, attempt: Callable[[], T | None]) -> T | None:
        """One at a time. After a few wrong ones, each doubles the wait for that address."""
        with self._guessing:
            wrong, next_s = self._wrong.get(address, (0, 0.0))
            if (wait_s := math.ceil(next_s - self._clock())) > 0:
                raise InputError(f"Too many wrong tries. Try again in {wait_s} s.")
            result = attempt()
            self._wrong.pop(address, None)
            if result is None:
                wait_s = 0 if wrong < FREE_GUESSES else 2 ** min(wrong, 16)
                self._wrong[address] = wrong + 1, self._clock() + min(wait_s, LONGEST_WAIT_S)
                _drop_oldest(self._wrong, MAX_GUESSERS)
            return result


def _drop_oldest(items: dict[str, T], most: int) -> None:
    if len(items) > most:
        del items[next(iter(items))]
