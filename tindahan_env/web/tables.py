"""The open tables of a server, which several tabs and threads may use at once."""

import secrets
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from tindahan_env.core.engine.rng import stream
from tindahan_env.core.setup import Setup
from tindahan_env.play import hints
from tindahan_env.play.frames import Frame
from tindahan_env.play.game_in_progress import GameInProgress
from tindahan_env.play.opponents import Opponent
from tindahan_env.support import limits
from tindahan_env.support.types import Document

ABANDONED_AFTER = 3600  # seconds without a request, after which a new table may take an old one's place
TOWNS = ("Cebu", "Iloilo", "Vigan", "Laoag", "Naga")  # the seats' names; no initial is a fruit's


class Gone(Exception):
    """There is no such table."""


class Full(Exception):
    """There is no room for another table."""


class Stale(Exception):
    """The request was meant for an earlier turn, as after a double click or a move in another tab."""


def setup_document(setup: Setup) -> Document:
    return {"game": setup.name, "rules": dict(setup.rules), "parts": setup.game.score_parts, "deals": setup.deals}


class Table:
    """`turn` counts every change, undo included, so that no two states of a table share one."""

    def __init__(self, ongoing: GameInProgress) -> None:
        self.id = secrets.token_urlsafe(16)
        self.used = time.monotonic()
        self._ongoing, self._turn, self._lock = ongoing, 0, threading.RLock()
        self._thinking = threading.Lock()  # apart from the table's lock, so that a move never waits for a hint
        self._thought: tuple[int, list[Document]] | None = None

    def state(self, paced: Sequence[Frame] | None = ()) -> Document:
        """All that the page shows. `frames` lead up to the present, which is the last; `None` is the whole deal."""
        with self._lock:
            ongoing, frames = self._ongoing, self._ongoing.frames
            shown = frames if paced is None else paced or frames[-1:]
            return {
                "id": self.id,
                "turn": self._turn,
                **setup_document(ongoing.setup),
                "seat": ongoing.seat,
                "names": ongoing.names,
                "labels": [one.label if (one := ongoing.opponents.get(s)) else "" for s in range(len(ongoing.names))],
                "deal": ongoing.deal,
                "log": [frame["said"] for frame in frames[: -len(shown)]],
                "frames": shown,
                "legal": ongoing.legal,
                "can_undo": ongoing.can_undo,
                "sheet": ongoing.sheet,
                "winners": ongoing.winners,
                "unsaved": ongoing.unsaved,
            }

    def change(self, turn: object, step: Callable[[GameInProgress], Sequence[Frame] | None]) -> Document:
        with self._lock:
            self._check(turn)
            frames = step(self._ongoing)
            self._turn += 1
            return self.state(frames or ())

    def hint(self, turn: object) -> Document:
        with self._lock:
            now, view = self._check(turn), self._ongoing.view()
        return {"turn": now, "moves": self._think(now, lambda: hints.hint(view))}

    def review(self, turn: object) -> Document:
        with self._lock:
            now, record, frames = self._check(turn), self._ongoing.finished(), self._ongoing.frames
        verdicts = self._think(now, lambda: hints.verdicts(record, self._ongoing.seat))
        return {"turn": now, "frames": frames, "verdicts": verdicts}

    def record(self, turn: object) -> Document:
        with self._lock:
            self._check(turn)
            return self._ongoing.finished().document()

    def _check(self, turn: object) -> int:
        if type(turn) is not int or turn != self._turn:
            raise Stale
        return turn

    def _think(self, turn: int, work: Callable[[], list[Document]]) -> list[Document]:
        """A turn has a hint or a review, never both, and it is worked out once."""
        with self._thinking:
            if self._thought is None or self._thought[0] != turn:
                self._thought = self._check(turn), work()
            return self._thought[1]


class Tables:
    """Each table has a seed of its own, or a second one would show the hands of the first. None is ever sent."""

    def __init__(self, seed: int, file: Path | None) -> None:
        self._seed, self._file, self._opened = seed, file, 0
        self._tables: dict[str, Table] = {}
        self._lock = threading.Lock()

    def open(self, setup: Setup, seat: object, opponents: Sequence[Opponent]) -> Table:
        with self._lock:
            self._make_room()
            number, self._opened = self._opened, self._opened + 1
        seed = stream(self._seed, f"table {number}") if number else self._seed
        table = Table(
            GameInProgress(setup, seat, opponents, seed, TOWNS, self._file)
        )  # unlocked: opponents may be slow
        with self._lock:
            self._make_room()
            self._tables[table.id] = table
        return table

    def __getitem__(self, name: str) -> Table:
        if (table := self._tables.get(name)) is None:
            raise Gone
        table.used = time.monotonic()
        return table

    def close(self, name: str) -> None:
        with self._lock:
            self._tables.pop(name, None)

    def _make_room(self) -> None:
        if len(self._tables) >= limits.TABLES:
            idlest = min(self._tables.values(), key=lambda table: table.used)
            if time.monotonic() - idlest.used < ABANDONED_AFTER:
                raise Full
            del self._tables[idlest.id]
