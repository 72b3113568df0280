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
    agents: Annotated[list[str], typer.Argument(metavar="AGENT...", help=options.AGENT_HELP)],
    deals: options.Deals = defaults.TOURNAMENT_DEALS,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Keep progress and the result here.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the same command's run in --out.")] = False,
    max_restarts: Annotated[
        int, typer.Option(help="Faults that a bot may make before it is retired.")
    ] = defaults.MAX_RESTARTS,
) -> None:
    """Rate a field of agents on shared deals."""
    from tindahan_env.eval import tournament

    entrants = [flags.entrant(agent) for agent in agents]
    try:
        with flags.measuring(entrants, out=out) as (arguments, _):
            result = tournament(entrants, deals=deals, out=out, resume=resume, max_restarts=max_restarts, **arguments)
    except Stopped:
        complain(f"Stopped. {'Add --resume to go on.' if out else 'With --out DIR, a tournament can be resumed.'}")
        raise
    flags.report(result.to_dict())
