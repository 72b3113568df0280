"""The flags that `advise` and `review` share: one seat's deal, and the judge."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tindahan_env.cli import options
from tindahan_env.support import defaults

if TYPE_CHECKING:
    from tindahan_env.agents.entrants import Entrant


@dataclass(frozen=True)
class PositionFlags:
    moves: Annotated[
        str | None, typer.Option(help='Every move so far, as in "D4 seller trump:M". A face-down card is ?.')
    ] = None
    game: Annotated[str | None, typer.Option(help="The game: tindahan (the default) or bastos.")] = None
    players: Annotated[int | None, typer.Option(help=f"The number of players, by default {defaults.PLAYERS}.")] = None
    rule: options.Rule = None
    trump: Annotated[str | None, typer.Option(help="The fruit on which the marker started, by default banana.")] = None
    leader: Annotated[int | None, typer.Option(help="The seat that moved first, by default 0.")] = None
    totals: Annotated[
        str | None, typer.Option(help='In a match, each seat\'s points before this deal, as in "20 20 14 20".')
    ] = None
    deal: Annotated[int | None, typer.Option(help="In a match, how many deals came before this one.")] = None
    judge: Annotated[
        str, typer.Option(metavar="MODEL", help="The network that judges: pretrained, a model or a run folder.")
    ] = defaults.JUDGE
    seed: options.Seed = 0
    json: options.Json = False

    def changes(self) -> dict[str, Any]:
        """By the keys of a position."""
        keys = ("moves", "game", "players", "trump", "leader", "totals", "deal")
        return {key: getattr(self, key) for key in keys} | {"rules": options.rules_from(self.rule) or None}

    def entrant(self) -> "Entrant":
        from tindahan_env.agents.entrants import Entrant

        return Entrant(self.judge)
