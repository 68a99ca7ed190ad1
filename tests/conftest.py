import os
from contextlib import closing

# Set before NumPy and torch load: the tests run side by side, a process to a core.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import hypothesis
import pytest
from support.fleet import Fleet
from support.paths import TEST_MODELS
from support.peers import Board, Broker
from support.site import Installation

from edge.config import Config, ModelsConfig, TerminalConfig
from edge.pipeline import Pipeline

os.environ["NIGHTGATE_MODELS"] = str(TEST_MODELS)
os.environ.pop("NIGHTGATE_STATE", None)

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """A configuration that runs the shipped bundle, whatever is installed on this machine."""
    terminal = TerminalConfig(state=tmp_path_factory.mktemp("state"))
    return Config(terminal=terminal, models=ModelsConfig(folder=TEST_MODELS))


@pytest.fixture(scope="session")
def pipeline(models):
    return Pipeline(models)


@pytest.fixture
def site(tmp_path, pipeline):
    return Installation(tmp_path, pipeline)


@pytest.fixture
def board(site):
    """A relay board, wired to the site."""
    with closing(Board(site.folder / "relay")) as board:
        site.configure(f'[door]\ndriver = "lcus"\nport = "{board.port}"\nunlock_s = 0.3')
        yield board


@pytest.fixture
def broker(site):
    """A running mosquitto, wired to the site."""
    with closing(Broker(site.folder)) as broker:
        broker.start()
        site.configure(f'[mqtt]\nhost = "127.0.0.1"\nport = {broker.port}')
        yield broker


@pytest.fixture
def fleet(site):
    """The site is its operator."""
    with closing(Fleet(site)) as fleet:
        yield fleet
