import json
from pathlib import Path
from typing import Annotated

import typer

from tindahan_env.cli import options
from tindahan_env.cli.arena_flags import entrant_named
from tindahan_env.cli.output import complain, printable, progress_bar
from tindahan_env.support import defaults
from tindahan_env.support.files import all_saved


def command(
    name: Annotated[str | None, typer.Argument(help="The question. Leave it out to list them.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write a CSV file, plots and a report here.")] = None,
    agent: Annotated[str, typer.Option(help=f"It plays every seat. {options.AGENT_HELP}")] = defaults.STUDY_AGENT,
    game: Annotated[str | None, typer.Option(help="tindahan or bastos, for a question that is about both.")] = None,
    players: options.Players = defaults.PLAYERS,
    rule: options.Rule = None,
    adapted: Annotated[
        str | None,
        typer.Option(metavar="MODEL", help="For rules: it plays under --rule, and --agent under the usual rules."),
    ] = None,
    deals: Annotated[int | None, typer.Option(help="How many deals. Each question has its own default.")] = None,
    seed: options.Seed = 0,
    workers: options.Workers = 1,
    ray: options.Ray = None,
    as_json: options.Json = False,
    move_timeout: options.MoveTimeout = None,
    startup_timeout: options.StartupTimeout = defaults.STARTUP_TIMEOUT,
) -> None:
    """Answer a question of strategy, with tables and plots."""
    from tindahan_env.eval.studies.running import QUESTIONS, study

    if name is None:
        listing = {key: {"question": asked.title, "games": asked.games} for key, asked in QUESTIONS.items()}
        lines = (f"{key:<9}{about['question']} ({', '.join(about['games'])})" for key, about in listing.items())
        print(json.dumps({"version": 1, "studies": listing}) if as_json else "\n".join(lines))
        return
    entrant = entrant_named(agent, move_timeout, startup_timeout)
    with progress_bar("playing") as show:
        found = study(
            name,
            entrant,
            game=game,
            num_players=players,
            rules=options.rules_from(rule),
            adapted=None if adapted is None else entrant_named(adapted, move_timeout, startup_timeout),
            deals=deals,
            seed=seed,
            out=out,
            workers=workers,
            ray=ray,
            progress=lambda done, most: show(done / most, f"{done} of {most}"),
        )
    print(json.dumps(found.to_dict()) if as_json else printable(str(found)))
    if out and all_saved():
        complain(f"The CSV file, the plots and the report are in {out}.")
