"""One terminal's configuration and state, driven as its operator would."""

import json
import sqlite3
import subprocess
from contextlib import closing, contextmanager

from edge.capture.recording import paired
from edge.config import load_config
from edge.daemon.terminal import Terminal
from edge.operations.enrol import enrol, read_templates
from edge.operations.history import read_events
from support.paths import BIN


def run(*command, status=0, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stdout + done.stderr
    return done


def export(*words, **options):
    return run(BIN / "nightgate-export", *words, **options)


def on_disk(site):
    return b"".join(path.read_bytes() for path in site.state.iterdir() if path.is_file())


def sql(site, statement):
    with closing(sqlite3.connect(site.state / "nightgate.db", isolation_level=None)) as database:
        return database.execute(statement).fetchall()


def json_lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def access(events):
    return [event for event in events if event["type"] == "access"]


def grants(events):
    return [event["person"] for event in access(events) if event["decision"] == "granted"]


def reasons(events, kind="access"):
    return [event["reason"] for event in events if event["type"] == kind]


class Installation:
    def __init__(self, folder, pipeline):
        self.folder, self.pipeline = folder, pipeline
        self.file, self.state = folder / "nightgate.toml", folder / "state"
        self.file.write_text('[terminal]\nid = "north-gate"\nstate = "state"\n')

    @property
    def config(self):
        return load_config(self.file)

    def configure(self, section):
        self.file.write_text(f"{self.file.read_text()}{section}\n")

    def command(self, *words, **options):
        return run(BIN / "nightgate", *words, "--config", self.file, **options)

    def refusal(self, *words):
        """The message of a command that must fail."""
        done = self.command(*words, status=2)
        assert done.stdout == ""
        assert done.stderr.count("Error: ") == 1
        return done.stderr

    @contextmanager
    def process(self, *words):
        command = [BIN / "nightgate", *words, "--config", self.file]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            try:
                yield process
            finally:
                process.terminate()
            assert "Traceback" not in process.stderr.read()

    def enrol(self, name, *photos, claim=None):
        made = read_templates(self.pipeline, photos)
        return enrol(self.config, self.pipeline, name, made, claim).person

    def events(self):
        return [json.loads(event.to_json()) for event in read_events(self.config)]

    def play(self, moments):
        """Runs the daemon in this process on each band's pictures, and returns its events."""
        events = []
        with Terminal(self.config, self.pipeline, events.append, True).running() as terminal:
            for pair in paired(moments):
                terminal.handle(pair)
            terminal.finish_pulse()
        return [json.loads(event.to_json()) for event in events]
