import json
from pathlib import Path
from typing import Annotated, Any

import typer

from tindahan_env.cli import options
from tindahan_env.support import defaults
from tindahan_env.support.errors import InputError


def command(
    file: Annotated[Path | None, typer.Argument(help="A position as JSON. Flags replace what it says.")] = None,
    hand: Annotated[str | None, typer.Option(help='The cards that you hold now, as in "B1 b6 durian 2".')] = None,
    moves: Annotated[
        str | None, typer.Option(help='Every move so far, as in "D4 seller trump:M". A face-down card is ?.')
    ] = None,
    game: Annotated[str | None, typer.Option(help="The game: tindahan (the default) or bastos.")] = None,
    players: Annotated[int | None, typer.Option(help=f"The number of players, by default {defaults.PLAYERS}.")] = None,
    rule: options.Rule = None,
    trump: Annotated[str | None, typer.Option(help="The fruit on which the marker started, by default banana.")] = None,
    leader: Annotated[int | None, typer.Option(help="The seat that moved first, by default 0.")] = None,
    seat: Annotated[
        int | None, typer.Option(help="Your seat. It must be the seat to move, so this only checks the moves.")
    ] = None,
    worlds: Annotated[
        int | None,
        typer.Option(
            help="Deal the unseen cards this many times and play each deal to the end. Slower than the default."
        ),
    ] = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Rank the legal moves of a position, and show where the unseen cards probably are."""
    from tindahan_env.eval import advise
    from tindahan_env.formats.positions import read_position

    if file is None and hand is None:
        raise InputError('There is no position. Give a JSON file, or --hand "B1 B6 ..." and --moves "D4 seller ...".')
    position = read_position(file) if file else {"game": defaults.GAME, "players": defaults.PLAYERS, "moves": []}
    position |= _given(hand=hand, moves=moves, game=game, players=players, seat=seat)
    for key, changes in (("rules", options.rules_from(rule)), ("start", _given(leader=leader, trump=trump))):
        before = position.get(key) or {}
        if changes and isinstance(before, dict):
            position[key] = before | changes
    advice = advise(position, worlds=worlds, seed=seed)
    print(json.dumps(advice.to_dict()) if as_json else advice)


def _given(**flags: object) -> dict[str, Any]:
    return {key: value for key, value in flags.items() if value is not None}
