import os

# Set before numba loads, and inherited by the commands that the tests run.
os.environ.update(NUMBA_BOUNDSCHECK="1", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", ORT_DISABLE_TELEMETRY="1")
os.environ["OMP_WAIT_POLICY"] = "passive"  # a thread that spins takes the other test process's core

import pytest
from hypothesis import settings

from helpers import GAMES, TABLES
from tindahan_env.cli.memory import keep_freed_memory

keep_freed_memory()  # as the commands that run in this process will
settings.register_profile("quick", derandomize=True, max_examples=20, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(params=["numba", "numpy"])
def backend(request):
    return request.param


@pytest.fixture(params=GAMES)
def game(request):
    return request.param


@pytest.fixture(params=TABLES, ids=lambda table: f"{table[0]}-{table[1]}")
def table(request):
    """Every game at every player count, as keyword arguments."""
    return dict(zip(("game", "num_players"), request.param, strict=True))
