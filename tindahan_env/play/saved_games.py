"""The file that keeps a game between runs, and the folder of them. docs/formats.md describes it."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct

from tindahan_env.core.setup import Setup
from tindahan_env.formats.stored import Format
from tindahan_env.play.game_in_progress import PlayedDeal
from tindahan_env.play.opponents import SavedOpponent
from tindahan_env.support import limits
from tindahan_env.support.errors import InputError
from tindahan_env.support.files import CannotWrite, remove_drafts

_Count = Annotated[int, Meta(ge=0)]


class Gone(InputError):
    """There is no such game."""


class SavedGame(Struct, tag_field="kind", tag="saved game", frozen=True):
    game: str
    players: int
    rules: dict[str, Any]
    match: bool
    seat: int
    opponents: list[SavedOpponent]  # clockwise from the person's left
    seed: _Count
    episode: Annotated[int, Meta(ge=0, le=limits.DEALS)]
    deals: Annotated[list[PlayedDeal], Meta(min_length=1)]
    recorded: _Count  # how many of them are known to be in the file of records
    turn: _Count
    guided: bool
    standing: str  # how far the game has come, in words
    over: bool  # the match or the single deal has ended, and is in the file of records
    saved_at: str

    def __post_init__(self) -> None:
        if not self.recorded <= len(self.deals) <= self.setup.deals:
            raise ValueError("it has the wrong number of deals")

    @property
    def setup(self) -> Setup:
        return Setup.checked(self.game, self.players, self.rules, self.match)

    @property
    def title(self) -> str:
        kind = "a match" if self.match else "a guided deal" if self.guided else "a single deal"
        labels = ", ".join(dict.fromkeys(opponent.label for opponent in self.opponents))
        return f"{self.game.title()} for {self.players}, {kind} against {labels}"


_FORMAT = Format("saved game", SavedGame, fix="Restore it from a copy, or delete it.")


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
        return {name: game for name, game in games.items() if not game.over}, faults

    def write(self, name: str, game: SavedGame) -> None:
        if self.folder:
            try:
                self.folder.mkdir(exist_ok=True)
            except OSError as error:
                raise CannotWrite(f"Cannot write {self.folder}: {error.strerror}.") from None
            _FORMAT.write(self.folder / f"{name}.json", game)

    def remove(self, name: str) -> None:
        if path := self._paths().get(name):
            path.unlink(missing_ok=True)
            with suppress(OSError):
                path.parent.rmdir()  # if that was the last

    def make_room(self) -> None:
        """For a new game. Those that are over go, since their deals are in the file of records."""
        games, _ = self._everything()
        for name in [name for name, game in games.items() if game.over]:
            self.remove(name)
            del games[name]
        if self.folder:
            remove_drafts(self.folder)
        if len(games) >= limits.SAVED_GAMES:
            raise InputError(f"{self.folder} holds {len(games):,} unfinished games. Finish or discard one first.")

    def has(self, name: str) -> bool:
        return name in self._paths()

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
        if path.stat().st_size > limits.FILE_BYTES:
            raise InputError(f"{path} is over {limits.FILE_BYTES:,} bytes, which no saved game is. Move it elsewhere.")
        return _FORMAT.read(path)
    except OSError as error:
        raise InputError(f"Cannot open the saved game {path}: {error.strerror}.") from None
