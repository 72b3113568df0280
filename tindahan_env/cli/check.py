import json
import shlex
from pathlib import Path
from typing import Annotated

import typer

from tindahan_env.cli import options
from tindahan_env.cli.arena_flags import ArenaFlags
from tindahan_env.cli.output import printable, progress_bar
from tindahan_env.support import defaults
from tindahan_env.support.errors import InputError


def command(
    agents: Annotated[list[str], typer.Argument(metavar="AGENT...", help=options.AGENT_HELP)],
    game: options.GameIfGiven = None,
    players: options.PlayersIfGiven = None,
    rule: options.Rule = None,
    match: options.Match = False,
    position: Annotated[Path | None, typer.Option(metavar="FILE", help="Ask only this position, as JSON.")] = None,
    seed: options.Seed = 0,
    move_timeout: options.MoveTimeout = None,
    startup_timeout: options.StartupTimeout = defaults.STARTUP_TIMEOUT,
    time_bank: options.TimeBank = None,
    as_json: options.Json = False,
) -> None:
    """Tell whether each bot is fit to enter a tournament. Exits with 0 if all are, and otherwise with 1."""
    from tindahan_env.agents.entrants import labelled
    from tindahan_env.core.rows import deals_of
    from tindahan_env.core.setup import Setup
    from tindahan_env.eval.arena.checks import check, sample_positions
    from tindahan_env.formats.positions import read_position, view_of_position
    from tindahan_env.support.validation import whole_number

    flags = ArenaFlags(move_timeout=move_timeout, startup_timeout=startup_timeout, time_bank=time_bank)
    rules, seed = options.rules_from(rule), whole_number("seed", seed, 0)

    def asked_setup(usual_game: str, usual_players: int) -> Setup:
        count = usual_players if players is None else players
        return Setup.checked(usual_game if game is None else game, count, rules, match)

    with progress_bar("checking"):
        if position:
            view = view_of_position(read_position(position))
            own = deals_of(view).setup
            asked = asked_setup(own.name, own.players)
            is_same_table = (asked.name, asked.players) == (own.name, own.players) and (own.match or not match)
            if not is_same_table or any(asked.rules[key] != own.rules[key] for key in rules):
                raise InputError(f"{position} is from another table. Leave out --game, --players, --rule and --match.")
        else:
            view = sample_positions(asked_setup(defaults.GAME, defaults.PLAYERS), seed)
        checks = [check(entrant, view, seed) for entrant in labelled(map(flags.entrant, agents))]
    lines = []
    for name, one in zip(agents, checks, strict=True):
        fit = f"is fit to enter. It answered {one['positions']} positions legally, in time, and twice alike."
        lines.append(f"{one['agent']} {fit if one['fit'] else 'is not fit to enter. It ' + one['fault']}")
        lines += [f"The end of its standard error:\n{one['stderr']}"] if one["stderr"] else []
        if one["position"] and not position:
            again = f"tindahan check {shlex.quote(name)} --position position.json"
            lines += [f"To replay it, save this as position.json and run: {again}", json.dumps(one["position"])]
    print(json.dumps({"version": 1, "kind": "check", "checks": checks}) if as_json else printable("\n".join(lines)))
    raise typer.Exit(0 if all(one["fit"] for one in checks) else 1)
