from typing import Annotated

import typer

from tindahan_env.cli import options
from tindahan_env.cli.arena_flags import ArenaFlags
from tindahan_env.support import defaults


@options.with_flags
def command(
    flags: ArenaFlags,
    agent: Annotated[str, typer.Argument(help=options.AGENT_HELP)],
    opponent: Annotated[str, typer.Argument(help="The agent in all the other seats.")],
    deals: options.Deals = defaults.EVAL_DEALS,
) -> None:
    """Measure one AGENT against a table of OPPONENT."""
    from tindahan_env.eval import evaluate

    bots = flags.entrant(agent), flags.entrant(opponent)
    with flags.measuring(bots) as (arguments, _):
        result = evaluate(*bots, deals=deals, **arguments)
    flags.report(result.to_dict())
