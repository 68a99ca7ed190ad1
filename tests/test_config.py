import runpy
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.paths import ROOT

from edge.config import Config, load_config
from edge.config.mqtt import MqttConfig
from edge.errors import ConfigError
from edge.validation import Strict, valid_keys

DOOR = '[door]\ndriver = "lcus"\nport = "/dev/ttyUSB0"\n'


def load(folder, content):
    path = folder / "nightgate.toml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_config(path)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (DOOR + "unlock_secs = 3", "door.unlock_secs: unknown key.*nearest.* door.unlock_s"),
        ("[terminal]\nunlock_s = 3", "nearest valid key is door.unlock_s"),
        ("[mqqt]", "nearest valid key is mqtt"),
        (DOOR + "unlock_s = 300", "door.unlock_s = 300: should be less than or equal to 30"),
        (DOOR + "unlock_s = nan", "door.unlock_s"),
        (DOOR + 'unlock_s = "2,5"', "door.unlock_s = '2,5': should be a valid number"),
        (DOOR + "unlock_s = 2,5", "not valid TOML.*line 4.*key = 1.5"),
        (DOOR + 'unlock_s = "300"', "less than or equal to 30"),
        ('[privacy]\nevents_days = "1.000"', "events_days = '1.000': should be a valid integer"),
        ('[console]\nenabled = "off"', "console.enabled = 'off'"),
        ('[door]\ndriver = "lcus"', "the lcus driver needs the key `port`"),
        ("door = 1", r"should be a section, written \[door\]"),
        ('[terminal]\nid = "a/#"', "terminal.id.*only letters, digits and these: _ -"),
        ("[access]\nfalse_accept_rate = 0.5", "at most 0.01.*smaller is stricter"),
        ("[access]\nframes = 1", "access.frames = 1: should be greater than or equal to 3"),
        ('[cameras.vis]\ndriver = "v4l2"', "needs the key `path`"),
        ('[cameras.vis]\ndriver = "v4l2"\npath = "a"\nloop = true', "has no key `loop`"),
        (
            '[cameras]\nvis = {driver = "v4l2", path = "a"}\nnir = {driver = "v4l2", path = "a"}',
            "name the same camera",
        ),
        ('[mqtt]\nhost = "broker:1883"', "the port has its own key"),
        ('[privacy]\npurpose = "入退室、管理"'.encode("shift-jis"), "Save it again as UTF-8"),
        ("{\\rtf1\\ansi [terminal]}", "Save it as plain text"),
        pytest.param("a = " + "1" * 5000, "nightgate.toml", id="digits"),
        pytest.param("#" * 200_000, "over 100,000 bytes", id="huge"),
        pytest.param("a = " + "[" * 5000, "not valid TOML", id="nested"),
    ],
)
def test_a_bad_file_names_the_key_and_the_fix(tmp_path, text, expected):
    with pytest.raises(ConfigError, match=expected):
        load(tmp_path, text)


CLEAN = f"""# Tür
{DOOR}unlock_s = 2.5
[privacy]
purpose = "Zutritt für Gäste"
[clock]
trust = ["ntp", "battery"]
[mqtt]
host = "broker"
port = 8883
protocol = "5"
tls = false
"""
SAVED = {
    "Notepad, UTF-8 with a mark": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "Notepad, Unicode": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "Notepad, big endian": f"\ufeff{CLEAN}".encode("utf-16-be"),
    "Notepad, ANSI": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "two files joined": CLEAN.replace("[mqtt]", "\ufeff[mqtt]"),
    "fenced": f"```toml\n{CLEAN}```\n",
    "no-break spaces": CLEAN.replace(" ", "\xa0"),
    "curly quotes": CLEAN.replace('"lcus"', "“lcus”").replace('"broker"', '"broker”'),
    "capitals": CLEAN.replace("lcus", "LCUS").replace("ntp", "NTP"),
    "full width and a period": CLEAN.replace("lcus", "\uff4c\uff43\uff55\uff53."),
    "quoted": CLEAN.replace("8883", '"8883"').replace("2.5", '"2.5"').replace("false", '"False"'),
    "a keyword as a number": CLEAN.replace('"5"', "5"),
}


@pytest.mark.parametrize("way", SAVED)
def test_each_way_of_saving_reads_the_same(tmp_path, way):
    assert load(tmp_path, SAVED[way]) == load(tmp_path, CLEAN)


@pytest.mark.parametrize("encoding", ["cp1251", "shift-jis"])
def test_comments_may_be_in_any_encoding(tmp_path, caplog, encoding):
    assert load(tmp_path, f"# Дверь…\n{DOOR}".encode(encoding)) == load(tmp_path, DOOR)
    assert "Western European" not in caplog.text


def test_a_value_in_ansi_is_shown_once_as_it_was_read(tmp_path, caplog):
    for _ in range(2):
        load(tmp_path, '[privacy]\npurpose = "Вход"'.encode("cp1251"))
    assert caplog.text.count("which gives 'Âõîä'. Wrong? Save it as UTF-8") == 1


def test_text_values_stay_as_typed(tmp_path):
    config = load(tmp_path, '[privacy]\nnotice = "007"\npurpose = "“True”\xa0㎡."')
    assert (config.privacy.notice, config.privacy.purpose) == ("007", "“True”\xa0㎡.")


def test_paths_are_relative_to_the_file_and_the_environment_wins(tmp_path, monkeypatch):
    assert load(tmp_path, '[terminal]\nstate = "here"').terminal.state == tmp_path / "here"
    monkeypatch.setenv("NIGHTGATE_STATE", "/elsewhere")
    assert load(tmp_path, '[terminal]\nstate = "here"').terminal.state == Path("/elsewhere")


@pytest.mark.parametrize(
    ("host", "tls", "expected"),
    [
        ("127.0.0.1", None, False),
        ("localhost", None, False),
        ("::1", None, False),
        ("broker.example", None, True),
        ("127.0.0.1.example", None, True),
        ("broker.example", False, False),
    ],
)
def test_tls_is_on_for_any_other_machine(host, tls, expected):
    assert MqttConfig(host=host, tls=tls).uses_tls is expected


VALUES = st.sampled_from(
    ["1", "-1", "1e999", "true", '""', '"lcus"', '"\\u0000"', "[]", "{}", '"~x"']
)


@given(st.dictionaries(st.sampled_from(list(valid_keys(Config))), VALUES, max_size=4))
def test_any_settings_load_or_are_refused_clearly(tmp_path_factory, settings):
    text = "\n".join(f"{key} = {value}" for key, value in settings.items())
    try:
        result = load(tmp_path_factory.getbasetemp(), text)
    except ConfigError as error:
        result = str(error)
    assert isinstance(result, Config) or "nightgate.toml" in result


def test_a_path_with_a_null_character_is_refused(tmp_path):
    with pytest.raises(ConfigError, match=r"terminal\.state"):
        load(tmp_path, '[terminal]\nstate = "a\\u0000"')


def test_the_reference_is_made_from_the_code():
    script = runpy.run_path(str(ROOT / "scripts/reference.py"))
    stale = [path.name for path, text in script["pages"]().items() if path.read_text() != text]
    assert stale == [], "Run scripts/reference.py, and commit what it writes."
    manual = (ROOT / "docs/configuration.md").read_text()
    names = {key.rpartition(".")[2] for key in valid_keys(Config)}
    assert [name for name in names if f"`{name}`" not in manual and f"{name}]" not in manual] == []


def test_a_key_with_no_description_stops_the_reference():
    class Section(Strict):
        bare: int = 1

    with pytest.raises(ValueError, match=r"Section\.bare has no description"):
        runpy.run_path(str(ROOT / "scripts/reference.py"))["table"](Section)


def test_the_manuals_example_loads(tmp_path):
    manual = (ROOT / "docs/configuration.md").read_text()
    assert load(tmp_path, manual.split("```toml")[1].split("```")[0]).door.driver == "lcus"
