from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.paths import ROOT

from edge.config import Config, load_config
from edge.config.mqtt import MqttConfig
from edge.errors import ConfigError
from edge.validation import valid_keys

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
        (DOOR + 'unlock_s = "3"', "door.unlock_s"),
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
        ("[terminal]\nid = “gate”", "not valid TOML.*straight quotes"),
        ("[terminal]".encode("utf-16"), "Save it again as UTF-8"),
        pytest.param("#" * 200_000, "over 100,000 characters", id="huge"),
        pytest.param("a = " + "[" * 5000, "not valid TOML", id="nested"),
    ],
)
def test_a_bad_file_names_the_key_and_the_fix(tmp_path, text, expected):
    with pytest.raises(ConfigError, match=expected):
        load(tmp_path, text)


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    assert load(tmp_path, "\ufeff" + DOOR.replace("\n", "\r\n")) == load(tmp_path, DOOR)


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


def test_the_manual_lists_every_key_and_its_example_loads(tmp_path):
    manual = (ROOT / "docs/configuration.md").read_text()
    names = {key.rpartition(".")[2] for key in valid_keys(Config)}
    assert [name for name in names if f"`{name}`" not in manual and f"{name}]" not in manual] == []
    assert load(tmp_path, manual.split("```toml")[1].split("```")[0]).door.driver == "lcus"
