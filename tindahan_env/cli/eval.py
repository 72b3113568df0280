from typing import Annotated

import typer

from tindahan_env.cli import options
from tindahan_env.cli.arena_flags import Shared


@options.with_flags
def command(
    shared: Shared,
    agent: Annotated[str, typer.Argument(help=options.AGENT_HELP)],
    opponent: Annotated[str, typer.Argument(help="The agent in all the other seats.")],
    deals: options.Deals = 2000,
) -> None:
    """Measure one AGENT against a table of OPPONENT."""
    from tindahan_env.eval import evaluate

    with shared.measuring() as (terms, _):
        result = evaluate(shared.entrant(agent), shared.entrant(opponent), deals=deals, **terms)
    shared.report(result.to_dict())
