"""Safety rule 3, on observations alone."""

import itertools

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.access.doorkeeper import Doorkeeper, RepeatedAttempts
from edge.values import ATTACKS, Observation, Person, Reason

ADA, BEN = Person("1", "Ada"), Person("2", "Ben")
STRANGERS = {"x": np.eye(4)[2], "y": np.eye(4)[3]}
FRAMES = {
    "A": {"reason": Reason.MATCH, "person": ADA, "margin": 5, "embedding": np.eye(4)[0]},
    "B": {"reason": Reason.MATCH, "person": BEN, "margin": 5, "embedding": np.eye(4)[1]},
    "w": {"reason": Reason.MATCH, "person": ADA, "margin": 0.4, "embedding": np.eye(4)[0]},
    "a": {"reason": Reason.UNKNOWN, "embedding": np.eye(4)[0]},
    **{key: {"reason": Reason.UNKNOWN, "embedding": face} for key, face in STRANGERS.items()},
    "!": {"reason": Reason.SPOOF},
    "?": {"reason": Reason.UNSURE},
    "~": {"reason": Reason.BLURRED},
    "f": {"reason": Reason.TOO_FAR},
    "E": {"reason": Reason.ERROR},
}


def verdicts(script, digests=None):
    """A letter is a frame, at 15 a second. A space ends the track. Yields each frame's number."""
    keeper, track = Doorkeeper(3, {"both": 0.5}), 0
    for (number, letter), digest in zip(enumerate(script + " "), digests or itertools.count()):  # noqa: B905
        if letter == " ":
            track += 1
            said = keeper.follow(None, number / 15)
        else:
            seen = Observation(mode="both", digests=frozenset([digest]), **FRAMES[letter])
            said = keeper.see(track, seen, number / 15)
        yield from ((number, verdict) for verdict in said)


def told(script, digests=None):
    return [
        "alert"
        if isinstance(v, RepeatedAttempts)
        else v.person.name
        if v.person
        else v.reason.value
        for _, v in verdicts(script, digests)
    ]


def test_three_frames_grant_once_a_visit():
    assert told("AA") == ["too_few_frames"]
    assert told("A" * 100) == ["Ada"]
    assert told("AAA AAA") == ["Ada", "Ada"]


def test_a_repeated_frame_counts_once():
    assert told("A" * 50, itertools.cycle([1, 2])) == ["too_few_frames"]


def test_a_change_of_identity_clears_the_evidence():
    assert set(told("AABBAAxAA")) == {"too_few_frames", "unknown_person"}


def test_a_hint_pauses_a_run_but_doubt_and_errors_end_it():
    assert told("A~A~A") == ["Ada"]
    assert "Ada" not in told("AA?AA?AA")
    assert "Ada" not in told("AAEAAEAA")
    assert "Ada" not in told("AA" + "~" * 30 + "AA")


def test_someone_walking_past_is_not_logged():
    assert told("f" * 100) == []


def test_hints_are_never_attack_evidence():
    assert told("~" * 20 + " ") * 5 + ["Ada"] == told(("~" * 20 + " ") * 5 + "AAA")


def test_attack_evidence_sticks_to_the_track():
    assert told("!AAAAA") == ["liveness_spoof"]
    assert told("!AAAAAA") == ["Ada"]
    assert told("!!!" + "A" * 45) == ["liveness_spoof"]
    assert "Ada" not in told("!!!xAAAAAAAAAAAA")
    assert told("!!!" + ("A" * 40 + "!") * 50) == ["liveness_spoof"]


def test_a_person_right_behind_a_picture_gets_in_after_three_unbroken_seconds():
    assert told("!" * 9000 + "A" * 47) == ["liveness_spoof", "alert", "Ada"]


def test_waiting_buys_no_luck():
    assert told("a" * 40 + "AAAAAA") == ["unknown_person"]
    assert told("?" * 9000 + "A" * 20) == ["liveness_unsure", "alert"]


def test_a_weak_match_will_do_at_first_but_not_after_many_tries():
    assert told("www") == told("aaaawwww") == ["Ada"]
    assert told("a" * 15 + "w" * 100) == ["unknown_person"]
    assert told("a" * 15 + "A" * 6) == ["unknown_person", "Ada"]


def test_repeated_attempts_ask_for_more_evidence_for_thirty_seconds():
    attempts = "!!! ! !!! "
    assert told(attempts + "A" * 8)[3:] == ["alert", "too_few_frames"]
    assert told(attempts + "A" * 9)[3:] == ["alert", "Ada"]
    assert told(attempts + " " * 450 + "AAA")[3:] == ["alert", "Ada"]


def test_a_queue_on_one_track_gives_each_their_own_outcome():
    queue = "".join(letter * 10 for letter in "xyAxBA")
    assert told(queue) == ["unknown_person"] * 2 + ["Ada", "unknown_person", "Ben", "Ada"]


RUNS = st.lists(st.tuples(st.sampled_from([*FRAMES, " "]), st.integers(1, 8)), max_size=25)


@settings(max_examples=400)
@given(RUNS)
def test_every_grant_rests_on_three_frames_of_that_person_and_nothing_against(runs):
    script = "".join(letter * count for letter, count in runs)
    for number, verdict in verdicts(script):
        if getattr(verdict, "granted", False):
            judged = script[: number + 1].replace("~", "").replace("f", "").replace("w", "A")
            assert judged.endswith(verdict.person.name[0] * 3)


@given(RUNS)
def test_three_attack_frames_on_a_track_are_always_reported(runs):
    script = "".join(letter * count for letter, count in runs) + " !!!"
    assert any(
        getattr(v, "reason", None) in ATTACKS for n, v in verdicts(script) if n >= len(script) - 1
    )
