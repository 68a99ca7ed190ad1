"""The door's state machine."""

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from edge.access import door as logic
from edge.config.door import DoorConfig, InputsConfig
from edge.values import Person

ADA = Person("1", "Ada")
WIRED = InputsConfig(contact=1, exit=2, tamper=3, reader=4)
CONFIG = DoorConfig(driver="controller", port="port", inputs=WIRED)


def story(*steps, config=CONFIG):
    """Each step is a time, and a grant or the active inputs. Returns what there is to tell."""
    door, told, was_unlocked = logic.sense(logic.DoorState(), config, frozenset(), 0)[0], [], False
    for now, step in steps:
        if step in ("grant", "slow grant"):
            door = logic.admit(door, config, ADA, step == "slow grant", now)
        else:
            door, notices = logic.sense(door, config, frozenset(step.split()), now)
            told += [(now, notice.happening) for notice in notices]
        if (door.relock_at_s(now) is not None) != was_unlocked:
            was_unlocked = not was_unlocked
            told.append((now, "unlocked" if was_unlocked else "locked"))
    return told


def test_an_entry_that_is_taken_relocks_as_the_door_closes():
    assert story((10, "grant"), (11, "contact"), (12, "")) == [
        (10, "unlocked"),
        (11, "entry_taken"),
        (12, "locked"),
    ]


def test_an_entry_that_is_not_taken_relocks_on_time():
    assert story((10, "grant"), (12.99, ""), (13, ""), (14.1, "")) == [
        (10, "unlocked"),
        (13, "locked"),
        (14.1, "entry_not_taken"),
    ]


def test_extra_time_lengthens_the_pulse_and_the_time_that_the_door_may_stand_open():
    steps = [(19, "contact"), (20, "contact"), (69.9, "contact"), (70, "contact"), (80, "")]
    assert story((10, "slow grant"), *steps)[1:] == [
        (19, "entry_taken"),
        (20, "locked"),
        (70, "held_open"),
        (80, "door_secured"),
    ]


def test_an_opening_with_no_cause_is_forced_even_soon_after_a_valid_one():
    assert story((10, "contact"), (11, "")) == [(10, "forced_open"), (11, "door_secured")]
    steps = [(10, "grant"), (10.2, "contact"), (10.5, ""), (12, "contact")]
    assert story(*steps)[-1] == (12, "forced_open")


def test_the_next_in_a_queue_keeps_their_pulse_as_the_door_swings_shut():
    steps = [
        (11, "contact"),
        (15, "contact"),
        (16, "grant"),
        (16.2, ""),
        (18, "contact"),
        (18.5, ""),
    ]
    assert story((10, "grant"), *steps)[3:] == [
        (16, "unlocked"),
        (18, "entry_taken"),
        (18.5, "locked"),
    ]


def test_a_stuck_switch_excuses_openings_only_for_a_while():
    assert story((10, "reader"), (39, "reader"), (100, "reader contact")) == [(100, "forced_open")]


def test_a_panel_gives_extra_time_too_and_a_lockdown_ends_it():
    shut = logic.sense(logic.DoorState(), CONFIG, frozenset(), 0)[0]
    expected = logic.expect(shut, CONFIG, ADA, True, 0)
    for door, told in (expected, "entry_taken"), (logic.lock_down(expected, 1), "forced_open"):
        assert logic.sense(door, CONFIG, frozenset({"contact"}), 9)[1][-1].happening == told


def test_a_bouncing_contact_raises_no_alarm():
    told = story((10, "grant"), (11, "contact"), (15, ""), (15.05, "contact"), (15.1, ""))
    assert [what for _, what in told] == ["unlocked", "entry_taken", "locked"]


def test_a_card_readers_opening_is_valid_and_leaves_our_relay_alone():
    assert story((10, "reader"), (11, ""), (13, "contact"), (15, "")) == []


def test_a_stuck_exit_button_unlocks_once():
    told = story((10, "exit"), (13, "exit"), (100, "exit"))
    assert told == [(10, "exit_requested"), (10, "unlocked"), (13, "locked")]


def test_an_exit_button_may_only_excuse_the_opening():
    config = CONFIG.model_copy(update={"exit_unlocks": False})
    assert story((10, "exit"), (11, "contact"), config=config) == [(10, "exit_requested")]


def test_switches_that_are_active_at_the_start_neither_unlock_nor_alarm():
    door, notices = logic.sense(logic.DoorState(), CONFIG, frozenset({"exit", "contact"}), 5)
    assert (door.relock_at_s(5), notices) == (None, [])
    assert logic.sense(door, CONFIG, door.active, 35)[1] == [logic.Notice("held_open")]


def test_a_cut_wire_reads_as_an_open_door_and_as_tampering():
    assert WIRED.active(frozenset({1, 3})) == set()
    assert WIRED.active(frozenset()) == {"contact", "tamper"}
    assert InputsConfig(contact=1, exit=2, invert=["exit"]).active(frozenset({1})) == {"exit"}


class AnyHistory(RuleBasedStateMachine):
    """Keeps its own account of until when each cause allows the door to be unlocked."""

    @initialize(exit_unlocks=st.booleans(), unlock_s=st.sampled_from([0.1, 3.0, 30.0]))
    def fit(self, exit_unlocks, unlock_s):
        self.config = CONFIG.model_copy(update={"exit_unlocks": exit_unlocks, "unlock_s": unlock_s})
        self.restart(0)

    @rule(uptime=st.floats(0, 1e6))
    def restart(self, uptime):
        self.door, self.now, self.allowed, self.last = logic.DoorState(), uptime, {}, None
        self.has_opened = False

    @rule()
    def unplug(self):
        self.door, self.allowed, self.last = logic.lose_board(self.door), {}, None

    @rule(seconds=st.sampled_from([0, 0.05, 0.1, 1, 2.9, 3, 10, 3600]))
    def wait(self, seconds):
        self.now += seconds

    @rule(extra_time=st.booleans())
    def grant(self, extra_time):
        self.door = logic.admit(self.door, self.config, ADA, extra_time, self.now)
        until = self.now + max(self.config.unlock_s, 10 * extra_time)
        self.allowed["grant"] = max(until, self.allowed.get("grant", 0))
        self.has_opened = False
        assert self.door.relock_at_s(self.now) >= until

    @rule()
    def send_card(self):
        self.door = logic.expect(self.door, self.config, ADA, True, self.now)

    @rule()
    def lock_down(self):
        self.door = logic.lock_down(self.door, self.now)
        self.allowed.pop("grant", None)

    @rule(active=st.frozensets(st.sampled_from(["contact", "exit", "tamper", "reader"])))
    def sense(self, active):
        self.door, _ = logic.sense(self.door, self.config, active, self.now)
        if self.last is not None and "exit" in active - self.last and self.config.exit_unlocks:
            self.allowed["exit"], self.has_opened = self.now + self.config.unlock_s, False
        if "contact" in active - (self.last or set()):
            self.has_opened = True
        if self.has_opened and "contact" in (self.last or set()) - active:
            self.allowed = {}
        self.last = active

    @invariant()
    def it_is_unlocked_exactly_while_a_cause_lasts(self):
        until = max(self.allowed.values(), default=0)
        assert self.door.relock_at_s(self.now) == (until if until > self.now else None)


TestAnyHistory = AnyHistory.TestCase
TestAnyHistory.settings = settings(max_examples=150, stateful_step_count=30)
