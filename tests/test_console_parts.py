"""The console's logic that needs no server: sessions, verdicts and plots."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.errors import InputError
from edge.operations.status import State
from edge.values import Observation, Person, Reason
from edge.web import sessions
from edge.web.history import KEPT
from edge.web.plots import MAX_POINTS, plot
from edge.web.sessions import Sessions
from edge.web.verdicts import verdicts


class Clock:
    now_s = 1000.0

    def __call__(self):
        return self.now_s


def test_a_session_ends_when_idle_and_at_its_age():
    kept = Sessions(clock := Clock())
    idle, busy = kept.begin("a", "hash"), kept.begin("b", "hash")
    while kept.find(busy.token):
        clock.now_s += sessions.IDLE_S / 2
    assert clock.now_s == 1000 + sessions.LONGEST_S
    clock.now_s = 1000 + sessions.IDLE_S
    assert kept.find(idle.token) is None


def test_a_code_and_its_session_end_with_the_share():
    kept = Sessions(clock := Clock())
    guest = kept.redeem(kept.invite("ada"))
    clock.now_s += sessions.SHARE_S - 1
    assert kept.find(guest.token)
    clock.now_s += 1
    assert not kept.find(guest.token)
    late = kept.invite("ada")
    clock.now_s += sessions.SHARE_S
    assert kept.redeem(late) is None
    guest = kept.redeem(kept.invite("ada"))
    kept.end_invitation()
    assert not kept.find(guest.token)


def test_one_address_gets_few_guesses_in_an_hour_and_others_are_not_kept_out():
    kept, tried = Sessions(clock := Clock()), []
    for clock.now_s in range(1000, 4600):
        try:
            kept.guess("one", lambda: tried.append(1))
        except InputError:
            assert kept.guess("another", lambda: "in") == "in"
    assert 4 <= len(tried) <= 22


JUDGED = {"took_s": {"liveness": 0.01}}
ADA = Observation(Reason.MATCH, "nir", live=True, person=Person("1", "Ada"), **JUDGED)


@pytest.mark.parametrize(
    ("seen", "objection", "stage", "tone", "text"),
    [
        (Observation(Reason.TOO_FAR, "nir"), None, "Face", "doubt", "Too far"),
        (Observation(Reason.BLURRED, "nir"), None, "Quality", "doubt", "Blurred"),
        (Observation(Reason.SPOOF, "nir", live=False, **JUDGED), None, "Liveness", "bad", "Looks"),
        (Observation(Reason.UNSURE, "nir", **JUDGED), None, "Liveness", "doubt", "Cannot tell"),
        (Observation(Reason.UNKNOWN, "nir", live=True, **JUDGED), None, "Identity", "bad", "Not"),
        (ADA, Reason.OUTSIDE_HOURS, "Access", "bad", "Outside hours"),
        (ADA, None, "Door", "doubt", "Not armed"),
    ],
)
def test_the_stage_that_refused_is_the_last_with_a_verdict(seen, objection, stage, tone, text):
    state = State(armed={"both": "forced"}, latches=[], door=None, faults={}, clock=None)
    *passed, last = (each for each in verdicts(seen, objection, state) if each.text)
    assert all(each.tone == "good" for each in passed)
    assert (last.stage, last.tone, last.text[: len(text)]) == (stage, tone, text)


@given(st.lists(st.floats(0, 1e9) | st.just(math.nan), min_size=1, max_size=30))
def test_a_plot_stays_in_its_frame(values):
    made = plot("", "", np.arange(len(values)) * 30.0, {"": np.array(values)})
    assert len(made.lines) == any(not math.isnan(value) for value in values)
    for line in made.lines:
        assert all(0 <= float(each) <= 100 for each in line.points.replace(",", " ").split())


def test_one_short_outage_shows_in_a_whole_day():
    rates = np.full(KEPT, 15.0)
    rates[1234] = 0
    (line,) = plot("", "", np.arange(KEPT) * 30.0, {"": rates}).lines
    assert ",100.0" in line.points
    assert len(line.points.split()) <= MAX_POINTS + 2
