from functools import partial

import numpy as np
import pytest

from sites import Site
from tindahan_env.agents.entrants import Entrant
from tindahan_env.formats.records import replayed
from tindahan_env.play import hints
from tindahan_env.play.frames import frames_of
from tindahan_env.play.opponents import of_difficulty
from visits import launched, served, visiting


@pytest.fixture(scope="module", params=["chromium", pytest.param("firefox", marks=pytest.mark.slow)])
def browser(request, tmp_path_factory):
    with launched(request.param, tmp_path_factory.mktemp("home")) as launched_browser:
        yield launched_browser


@pytest.fixture
def site(tmp_path, quick_coach):
    return Site(file=tmp_path / "played.jsonl", more=[Entrant("greedy", "<b>mine"), of_difficulty(5)], seed=3)


@pytest.fixture
def visit(browser, site):
    with served(site.app) as address:
        yield partial(visiting, browser, address)


@pytest.fixture
def page(visit):
    with visit() as visited:
        yield visited


@pytest.fixture
def harsh_review(monkeypatch):
    """In place of a review, one that marks all of a seat's moves, and the later the costlier."""

    def verdicts(record, seat):
        frames = frames_of(record, seat, "ABCDE")

        def best(place):
            return record.setup.game.move_names[replayed([record], np.array([place])).masks()[0].nonzero()[0][-1]]

        return [
            {"index": place, "move": frames[place + 1]["move"], "best": best(place), "marked": True}
            | {"cost": 1 + place / 10, "error": 0.1, "why": f"Reason {place}."}
            for place, frame in enumerate(frames)
            if frame["to_move"] == seat
        ]

    monkeypatch.setattr(hints, "verdicts", verdicts)
