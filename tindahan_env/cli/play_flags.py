"""The flags that `play` and `serve` share, and what they set up."""

import secrets
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tindahan_env.cli import options
from tindahan_env.cli.arena_flags import entrant_named
from tindahan_env.support import defaults
from tindahan_env.support.errors import InputError
from tindahan_env.support.validation import whole_number

if TYPE_CHECKING:
    from tindahan_env.agents.entrants import Entrant
    from tindahan_env.core.setup import Setup
    from tindahan_env.play.opponents import Opponent

USUAL_DIFFICULTY = 3


@dataclass(frozen=True)
class PlayFlags:
    game: options.Game = defaults.GAME
    players: options.Players = defaults.PLAYERS
    seat: Annotated[int, typer.Option(help="Your seat, from 0. Seat 0 leads first.")] = 0
    difficulty: Annotated[
        int | None,
        typer.Option(help=f"1 to 5 for a level of pretrained, or 6 for search. By default {USUAL_DIFFICULTY}."),
    ] = None
    opponent: Annotated[
        list[str] | None,
        typer.Option(metavar="AGENT", help=f"An opponent, in place of --difficulty. Repeatable. {options.AGENT_HELP}"),
    ] = None
    rule: options.Rule = None
    match: Annotated[bool, typer.Option("--match", help="Play whole matches: a deal for each player.")] = False
    seed: Annotated[int | None, typer.Option(help="Fixes the deals. Without it they are new each time.")] = None
    record: Annotated[
        Path,
        typer.Option(
            metavar="FILE", help="Finished deals are added to this file, and unfinished games kept beside it."
        ),
    ] = Path("played.jsonl")
    move_timeout: options.MoveTimeout = None
    startup_timeout: options.StartupTimeout = defaults.STARTUP_TIMEOUT

    def checked(self) -> "tuple[Setup, int]":
        """The set-up and the seed, if the flags and the file of records are sound."""
        from tindahan_env.core.setup import Setup
        from tindahan_env.formats.record_files import check_appendable

        setup = Setup.checked(self.game, self.players, options.rules_from(self.rule), self.match)
        whole_number(f"With {setup.players} players, --seat", self.seat, 0, setup.players - 1)
        if self.opponent and self.difficulty is not None:
            raise InputError("--difficulty and --opponent both choose the opponents. Give one of them.")
        check_appendable(self.record)
        return setup, secrets.randbits(63) if self.seed is None else whole_number("--seed", self.seed, 0)

    def entrants(self) -> "list[Entrant]":
        from tindahan_env.play.opponents import of_difficulty

        if not self.opponent:
            return [of_difficulty(USUAL_DIFFICULTY if self.difficulty is None else self.difficulty)]
        clocks = self.move_timeout, self.startup_timeout
        return [entrant_named(text, *clocks) for text in self.opponent]


@contextmanager
def loaded(entrants: "list[Entrant]", seed: int) -> "Iterator[list[Opponent]]":
    """On the way out, this ends the programs among them."""
    from tindahan_env.play.opponents import Opponent

    with ExitStack() as stack:
        yield [stack.enter_context(closing(Opponent(entrant, seed))) for entrant in entrants]
