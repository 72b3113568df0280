"""The flags that `advise` and `review` share: one seat's deal, and the judge."""

from dataclasses import dataclass
from typing import Annotated, Any

import typer

from tindahan_env.cli import options
from tindahan_env.support import defaults


@dataclass(frozen=True)
class PositionFlags:
    moves: Annotated[
        str | None, typer.Option(help='Every move so far, as in "D4 seller trump:M". A face-down card is ?.')
    ] = None
    game: options.GameIfGiven = None
    players: options.PlayersIfGiven = None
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
    opponent: Annotated[
        list[str] | None,
        typer.Option(metavar="AGENT", help="Who the others play like: once for all, or once for each, clockwise."),
    ] = None
    holds: Annotated[list[str] | None, typer.Option(help='Cards that a seat holds, as in "2: D10 M9". Repeatable.')] = (
        None
    )
    lacks: Annotated[
        list[str] | None, typer.Option(help='Cards or fruits that a seat lacks, as in "3: mangosteen P10". Repeatable.')
    ] = None
    seed: options.Seed = 0
    json: options.Json = False

    def changes(self) -> dict[str, Any]:
        """By the keys of a position."""
        from tindahan_env.formats.facts import by_seat

        changes = {key: getattr(self, key) for key in ("moves", "game", "players", "trump", "leader", "totals", "deal")}
        facts = {key: by_seat(key, getattr(self, key)) for key in ("holds", "lacks")}
        return changes | facts | {"rules": options.rules_from(self.rule) or None}
