from functools import partial

import pytest

from sites import Site
from tindahan_env.play import hints


@pytest.fixture
def quick_coach(monkeypatch):
    """The real hints and reviews, from a few worlds."""
    monkeypatch.setattr(hints, "advise", partial(hints.advise, worlds=2))
    monkeypatch.setattr(hints, "review", partial(hints.review, worlds=2))
    yield
    hints._verdicts.cache_clear()


@pytest.fixture
def site():
    return Site()
