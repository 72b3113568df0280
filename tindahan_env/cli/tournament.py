from pathlib import Path
from typing import Annotated

import typer

from tindahan_env.cli import options
from tindahan_env.cli.arena_flags import ArenaFlags
from tindahan_env.cli.output import Stopped, complain
from tindahan_env.support import defaults


@options.with_flags
def command(
    flags: ArenaFlags,
    agents: Annotated[list[str] | None, typer.Argument(metavar="AGENT...", help=options.AGENT_HELP)] = None,
    deals: Annotated[
        int | None,
        typer.Option(
            help="How many deals in all. Each is played from every seat.",
            show_default=f"{defaults.TOURNAMENT_DEALS}, or as many as the run in --out has",
        ),
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Keep progress and the result here.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the same command's run in --out.")] = False,
    extend: Annotated[
        bool, typer.Option("--extend", help="Add agents or deals to the run in --out, and play only what is new.")
    ] = False,
    max_restarts: Annotated[
        int, typer.Option(help="Faults that a bot may make before it is retired.")
    ] = defaults.MAX_RESTARTS,
) -> None:
    """Rank a field of agents on shared deals."""
    from tindahan_env.eval import tournament

    entrants = [flags.entrant(agent) for agent in agents or ()]
    try:
        with flags.measuring(entrants, out=out) as (arguments, _):
            arguments |= {"out": out, "resume": resume, "extend": extend, "max_restarts": max_restarts}
            result = tournament(entrants, deals=deals, **arguments)
    except Stopped:
        advice = "Run the same command to go on." if extend or resume else "Add --resume to go on."
        complain(f"Stopped. {advice if out else 'With --out DIR, a tournament can be resumed.'}")
        raise
    flags.report(result.to_dict())
