"""The open tables of a server, which several tabs and threads may use at once."""

import threading
import time
from collections.abc import Callable, Sequence

from werkzeug.exceptions import Conflict, TooManyRequests

from tindahan_env.core.engine.rng import stream
from tindahan_env.core.setup import Setup
from tindahan_env.formats.records import Record
from tindahan_env.play import hints
from tindahan_env.play.frames import Frame
from tindahan_env.play.game_in_progress import GameInProgress
from tindahan_env.play.kept_game import KeptGame
from tindahan_env.play.opponents import Opponent, cautions, opponents_named
from tindahan_env.play.practice import Practice
from tindahan_env.play.saved_games import SavedGames
from tindahan_env.support import limits
from tindahan_env.support.trust import current_trust, trusting
from tindahan_env.support.types import Document

ABANDONED_AFTER = 3600  # seconds without a request, after which a new table may take the place of an unsaved one
TOWNS = ("Cebu", "Iloilo", "Vigan", "Laoag", "Naga")  # the seats' names; no initial is a fruit's


def setup_document(setup: Setup) -> Document:
    return {"game": setup.name, "rules": dict(setup.rules), "parts": setup.game.score_parts, "deals": setup.deals}


def _practice_document(practice: Practice) -> Document:
    return {
        "record": practice.original.document(),
        "costly": [verdict["index"] for verdict in practice.costly],
        "index": practice.verdict["index"],
        "move": practice.verdict["move"],
        "feedback": practice.feedback(),
    }


class Table:
    def __init__(self, game: KeptGame) -> None:
        self.id, self.used = game.name, time.monotonic()
        self._game, self._lock = game, threading.RLock()
        self._cautions = cautions(game.ongoing.opponents.values(), game.ongoing.setup)
        self._thinking = threading.Lock()  # apart from the table's lock, so that a move never waits for a hint
        self._hint: Document | None = None

    @property
    def can_be_closed(self) -> bool:
        """Whether nothing of worth would be lost."""
        is_abandoned = time.monotonic() - self.used >= ABANDONED_AFTER
        return self._game.is_on_disk or isinstance(self._game.ongoing, Practice) or is_abandoned

    def state(self, paced: Sequence[Frame] | None = ()) -> Document:
        """All that the page shows. `frames` lead up to the present, which is the last; `None` is the whole deal."""
        with self._lock:
            self._game.catch_up()
            game, ongoing, frames = self._game, self._game.ongoing, self._game.ongoing.frames
            shown = frames if paced is None else paced or frames[-1:]
            return {
                "id": self.id,
                "turn": game.turn,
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
                "record": ongoing.record and ongoing.record.document(),
                "winners": ongoing.winners,
                "unsaved": game.unsaved,
                "cautions": self._cautions,
                "guided": game.is_guided,
                "practice": _practice_document(ongoing) if isinstance(ongoing, Practice) else None,
            }

    def change(self, turn: object, step: Callable[[GameInProgress], Sequence[Frame] | None]) -> Document:
        with self._lock:
            self._check(turn)
            return self.state(self._game.change(step) or ())

    def hint(self, turn: object) -> Document:
        """It is worked out once for a turn, and not at all if the person has moved on while it waited."""
        with self._lock:
            now, view = self._check(turn), self._game.view_for_a_hint()
        with self._thinking:
            if self._hint is None or self._hint["turn"] != now:
                with self._lock:
                    self._check(now)
                self._hint = {"turn": now, **hints.hint(view)}
            return self._hint

    def records(self, turn: object) -> list[Record]:
        """The deals of the match so far, or the single deal, once the present one is over."""
        with self._lock:
            self._check(turn)
            self._game.ongoing.finished()
            return list(self._game.ongoing.records)

    def _check(self, turn: object) -> int:
        self._game.catch_up()
        if type(turn) is not int or turn != self._game.turn:
            raise Conflict("The table has moved on, perhaps in another tab. This is how it stands now.")
        return turn


class Tables:
    """Each table has a seed of its own, or a second one would show the hands of the first. None is ever sent."""

    def __init__(self, seed: int, saved_games: SavedGames, opponents: Sequence[Opponent]) -> None:
        self.saved_games, self.opponents = saved_games, {opponent.label: opponent for opponent in opponents}
        self._seed, self._opened, self._trust = seed, 0, current_trust()  # the server's threads do not inherit it
        self._tables: dict[str, Table] = {}
        self._lock = threading.Lock()

    def open(self, setup: Setup, seat: object, opponents: Sequence[Opponent], is_guided: bool) -> Table:
        with self._lock:
            self._make_room()
            self.saved_games.make_room()
            number, self._opened = self._opened, self._opened + 1
        seed = stream(self._seed, f"table {number}") if number else self._seed
        ongoing = GameInProgress(setup, seat, opponents, seed, TOWNS)  # unlocked: opponents may be slow
        game = KeptGame(ongoing, self.saved_games, is_guided)
        game.save()
        return self._add(game)

    def practise(self, record: Record, seat: int, index: object) -> Table:
        """Against the same opponents where they are here, and otherwise against the network that judged the deal."""
        names = record.extras.get("agents", [None] * record.setup.players)
        opponents = opponents_named([*names[seat + 1 :], *names[:seat]], list(self.opponents.values()), self._seed)
        practice = Practice(record, seat, opponents, TOWNS, hints.verdicts(record, seat), index)
        return self._add(KeptGame(practice, SavedGames(None)))

    def __getitem__(self, name: str) -> Table:
        if (table := self._tables.get(name)) is None:
            with trusting(*self._trust):
                table = self._add(KeptGame.resumed(name, self.saved_games, list(self.opponents.values()), TOWNS))
        table.used = time.monotonic()
        return table

    def close(self, name: str) -> None:
        """For good. Its finished deals stay in the file of records."""
        with self._lock:
            self._tables.pop(name, None)
            self.saved_games.remove(name)

    def _add(self, game: KeptGame) -> Table:
        table = Table(game)
        with self._lock:
            self._make_room()
            return self._tables.setdefault(game.name, table)

    def _make_room(self) -> None:
        if len(self._tables) >= limits.TABLES:
            closable = [table for table in self._tables.values() if table.can_be_closed]
            if not closable:
                raise TooManyRequests(f"All {limits.TABLES} tables are in use. Go back to one, or restart the server.")
            del self._tables[min(closable, key=lambda table: table.used).id]
