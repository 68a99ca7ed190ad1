"""`nightgate-export` in this process, which saves each command seconds of importing torch."""

from typer.testing import CliRunner

from export.cli.app import app


def export(*words):
    """What it prints. A refusal is raised."""
    done = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout
