from functools import partial

import pytest

from tindahan_env.web import coach


@pytest.fixture
def quick_coach(monkeypatch):
    """The real hints and reviews, from a few worlds."""
    monkeypatch.setattr(coach, "advise", partial(coach.advise, worlds=2))
    monkeypatch.setattr(coach, "review", partial(coach.review, worlds=2))
