"""A game in progress that lasts: it is saved at every change, and its finished deals join the file of records."""

import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Self, TypeVar

from tindahan_env.core.view import View
from tindahan_env.formats.documents import write_setup
from tindahan_env.formats.record_files import append_record, checked_records
from tindahan_env.formats.records import Record
from tindahan_env.play.game_in_progress import GameInProgress, now
from tindahan_env.play.opponents import Opponent, opponent_again
from tindahan_env.play.saved_games import Gone, SavedGame, SavedGames
from tindahan_env.support.errors import InputError

Outcome = TypeVar("Outcome")


class KeptGame:
    """`turn` counts every change, undo included, so that no two states of a game share one.

    A game that cannot be saved goes on, and `unsaved` says why.
    """

    def __init__(self, ongoing: GameInProgress, saved_games: SavedGames, is_guided: bool = False) -> None:
        self.ongoing, self.is_guided = ongoing, is_guided
        self.name, self.turn = secrets.token_hex(16), 0
        self.unsaved: str | None = None
        self._saved_games, self._recorded = saved_games, 0
        self._was_written = False

    @classmethod
    def resumed(cls, name: str, saved_games: SavedGames, offered: Sequence[Opponent], names: Sequence[str]) -> Self:
        saved = saved_games.read(name)
        opponents = {one: opponent_again(one, offered, saved.seed) for one in dict.fromkeys(saved.opponents)}
        game = cls(_set_up(saved, [opponents[one] for one in saved.opponents], names), saved_games)
        game.name, game._was_written = name, True
        game._adopt(saved)
        return game

    @property
    def is_on_disk(self) -> bool:
        return self._saved_games.folder is not None and self.unsaved is None

    @property
    def is_worth_keeping(self) -> bool:
        """Whether the person would lose a move, or a finished deal, if it were thrown away."""
        return not self._is_over() and (bool(self.ongoing.records) or self.ongoing.can_undo)

    def change(self, step: Callable[[GameInProgress], Outcome]) -> Outcome:
        ongoing, place = self.ongoing, (self.ongoing.episode, self.ongoing.deal)
        outcome = step(ongoing)
        self.turn += 1
        self.is_guided &= place == (ongoing.episode, ongoing.deal)
        if ongoing.episode != place[0]:
            self._recorded = 0
        self.save()
        return outcome

    def view_for_a_hint(self) -> View:
        view = self.ongoing.view_for_a_hint()
        self.save()
        return view

    def catch_up(self) -> bool:
        """Take over any moves that another program has made in this game, and say whether there were some."""
        if self._was_written and not self._is_over() and not self._saved_games.has(self.name):
            raise Gone("That game has been discarded, in another tab or program. Start a new one.")
        with suppress(InputError):
            if (saved := self._saved_games.read(self.name)).turn > self.turn:
                self.ongoing = _set_up(saved, list(self.ongoing.opponents.values()), self.ongoing.names)
                self._adopt(saved)
                return True
        return False

    def save(self) -> None:
        """The game is saved before its record is added, so that a crash between the two loses neither."""
        self.unsaved = None
        self._write()
        if waiting := self.ongoing.records[self._recorded :]:
            try:
                for record in waiting:
                    if self._saved_games.records:
                        append_record(self._saved_games.records, record)
                    self._recorded += 1
            except InputError as error:
                self.unsaved = f"This deal was not saved. {error}"
            self._write()

    def _adopt(self, saved: SavedGame) -> None:
        self.turn, self.is_guided, self._recorded = saved.turn, saved.guided, saved.recorded
        if waiting := self.ongoing.records[self._recorded :]:
            self._recorded += sum(map(self._is_in_the_file, waiting))
            self.save()

    def _is_in_the_file(self, record: Record) -> bool:
        file, wanted = self._saved_games.records, record.document()
        with suppress(InputError):
            return file is not None and any(one.document() == wanted for _, one in checked_records(file))
        return False

    def _is_over(self) -> bool:
        return bool(self.ongoing.winners) and self._recorded == len(self.ongoing.records)

    def _write(self) -> None:
        ongoing = self.ongoing
        saved = SavedGame(
            **write_setup(ongoing.setup),
            match=ongoing.setup.match,
            seat=ongoing.seat,
            opponents=[opponent.as_saved for opponent in ongoing.opponents.values()],
            seed=ongoing.seed,
            episode=ongoing.episode,
            deals=ongoing.so_far,
            recorded=self._recorded,
            turn=self.turn,
            guided=self.is_guided,
            standing=_standing(ongoing),
            over=self._is_over(),
            saved_at=now(),
        )
        try:
            self._saved_games.write(self.name, saved)
            self._was_written = self._saved_games.folder is not None
        except InputError as error:
            self.unsaved = self.unsaved or f"This game could not be saved, and will not outlast the program. {error}"


def _set_up(saved: SavedGame, opponents: Sequence[Opponent], names: Sequence[str]) -> GameInProgress:
    return GameInProgress(saved.setup, saved.seat, opponents, saved.seed, names, saved.episode, saved.deals)


def _standing(ongoing: GameInProgress) -> str:
    stage = ongoing.frames[-1]["stage"]
    if not ongoing.setup.match:
        return f"{stage}."
    totals = ongoing.deals.scores()[0].tolist()
    own = totals.pop(ongoing.seat)
    points = f" You have {own}, and the best of the others {max(totals)}." if ongoing.records else ""
    return f"Deal {ongoing.deal + 1} of {ongoing.setup.deals}, {stage.lower()}.{points}"
