"""The file that keeps a game between runs, and the folder of them. docs/formats.md describes it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tindahan_env.core.setup import Setup
from tindahan_env.formats import documents
from tindahan_env.formats.documents import required, required_list
from tindahan_env.formats.moves import move_numbers
from tindahan_env.play.game_in_progress import PlayedDeal
from tindahan_env.play.opponents import SavedOpponent
from tindahan_env.support import limits
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.files import CannotWrite, remove_drafts, write_json
from tindahan_env.support.types import Document
from tindahan_env.support.validation import flag, whole_number

VERSION = 1
KIND = "saved game"


class Gone(InputError):
    """There is no such game."""


@dataclass(frozen=True)
class SavedGame:
    setup: Setup
    seat: int
    opponents: list[SavedOpponent]  # clockwise from the person's left
    seed: int
    episode: int
    deals: list[PlayedDeal]
    recorded: int  # how many of them are known to be in the file of records
    turn: int
    is_guided: bool
    standing: str  # how far the game has come, in words
    is_over: bool  # the match or the single deal has ended, and is in the file of records
    saved_at: str

    @property
    def title(self) -> str:
        kind = "a match" if self.setup.match else "a guided deal" if self.is_guided else "a single deal"
        labels = ", ".join(dict.fromkeys(opponent.label for opponent in self.opponents))
        return f"{self.setup.name.title()} for {self.setup.players}, {kind} against {labels}"

    def document(self) -> Document:
        names = self.setup.game.move_names
        return {
            "version": VERSION,
            "kind": KIND,
            **documents.write_setup(self.setup),
            "match": self.setup.match,
            "seat": self.seat,
            "opponents": [opponent._asdict() for opponent in self.opponents],
            "seed": self.seed,
            "episode": self.episode,
            "deals": [deal._asdict() | {"moves": [names[move] for move in deal.moves]} for deal in self.deals],
            "recorded": self.recorded,
            "turn": self.turn,
            "guided": self.is_guided,
            "standing": self.standing,
            "over": self.is_over,
            "saved_at": self.saved_at,
        }


def _objects(document: Mapping[str, Any], key: str, most: int) -> list[Document]:
    found = required_list(document, key)
    if not 1 <= len(found) <= most or not all(isinstance(one, dict) for one in found):
        raise InputError(f'"{key}" must be a list of 1 to {most} objects, not {brief(found)}.')
    return found


def _text_or_none(value: object) -> str | None:
    return None if value is None else str(value)


def parse_saved_game(document: object) -> SavedGame:
    saved = documents.check_version(document, KIND, VERSION)
    setup = documents.read_setup(saved, required(saved, "match"))
    deals = [
        PlayedDeal(
            move_numbers(required_list(deal, "moves"), setup.name),
            [whole_number('Each of "assisted"', place, 0) for place in required_list(deal, "assisted")],
            _text_or_none(deal.get("played_at")),
        )
        for deal in _objects(saved, "deals", setup.deals)
    ]
    return SavedGame(
        setup=setup,
        seat=whole_number("seat", required(saved, "seat"), 0, setup.players - 1),
        opponents=[
            SavedOpponent(str(required(one, "label")), _text_or_none(one.get("built_in")))
            for one in _objects(saved, "opponents", setup.players - 1)
        ],
        seed=whole_number("seed", required(saved, "seed"), 0),
        episode=whole_number("episode", required(saved, "episode"), 0, limits.DEALS),
        deals=deals,
        recorded=whole_number("recorded", required(saved, "recorded"), 0, len(deals)),
        turn=whole_number("turn", required(saved, "turn"), 0),
        is_guided=flag("guided", required(saved, "guided")),
        standing=str(required(saved, "standing")),
        is_over=flag("over", required(saved, "over")),
        saved_at=str(required(saved, "saved_at")),
    )


class SavedGames:
    """The folder beside a file of records: `played.games` for `played.jsonl`. A pipe or a device has none."""

    def __init__(self, records: Path | None) -> None:
        self.records = records
        is_ordinary = records is not None and (records.is_file() or not records.exists())
        self.folder = (
            records.with_name(f"{records.name.removesuffix('.jsonl')}.games") if records and is_ordinary else None
        )

    def read(self, name: str) -> SavedGame:
        """The name may come from a browser, so it is looked up among the files and never made into a path."""
        if (path := self._paths().get(name)) is None:
            raise Gone("There is no such saved game. Start a new one.")
        return _read(path)

    def unfinished(self) -> tuple[dict[str, SavedGame], list[str]]:
        """The games by name, the last played first, and what is wrong with any file that cannot be read."""
        games, faults = self._everything()
        return {name: game for name, game in games.items() if not game.is_over}, faults

    def write(self, name: str, game: SavedGame) -> None:
        if self.folder:
            try:
                self.folder.mkdir(exist_ok=True)
            except OSError as error:
                raise CannotWrite(f"Cannot write {self.folder}: {error.strerror}.") from None
            write_json(self.folder / f"{name}.json", game.document())

    def remove(self, name: str) -> None:
        if path := self._paths().get(name):
            path.unlink(missing_ok=True)
            with suppress(OSError):
                path.parent.rmdir()  # if that was the last

    def make_room(self) -> None:
        """For a new game. Those that are over go, since their deals are in the file of records."""
        games, _ = self._everything()
        for name in [name for name, game in games.items() if game.is_over]:
            self.remove(name)
            del games[name]
        if self.folder:
            remove_drafts(self.folder)
        if len(games) >= limits.SAVED_GAMES:
            raise InputError(f"{self.folder} holds {len(games):,} unfinished games. Finish or discard one first.")

    def _everything(self) -> tuple[dict[str, SavedGame], list[str]]:
        games, faults = {}, []
        for name, path in self._paths().items():
            try:
                games[name] = path.stat().st_mtime_ns, _read(path)
            except (InputError, OSError) as error:
                faults.append(str(error))
        order = sorted(games, key=lambda name: (games[name][1].saved_at, games[name][0]), reverse=True)
        return {name: games[name][1] for name in order}, faults

    def _paths(self) -> dict[str, Path]:
        return {path.stem: path for path in self.folder.glob("*.json")} if self.folder else {}


def _read(path: Path) -> SavedGame:
    try:
        with path.open("rb") as file:
            return parse_saved_game(documents.parse_json(file.read(limits.FILE_BYTES)))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot open the saved game {path}: {getattr(error, 'strerror', error)}") from None
