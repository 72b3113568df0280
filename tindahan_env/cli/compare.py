from typing import Annotated

import typer

from tindahan_env.cli import options
from tindahan_env.cli.arena_flags import ArenaFlags
from tindahan_env.support import defaults

_EXIT_STATUS = {"better": 0, "not better": 1, "undecided": 3}


@options.with_flags
def command(
    flags: ArenaFlags,
    new: Annotated[str, typer.Argument(help=options.AGENT_HELP)],
    old: Annotated[str, typer.Argument(help="The agent to beat.")],
    against: Annotated[
        str | None, typer.Option(metavar="FIELD", help="The agent in the other seats, by default OLD.")
    ] = None,
    min_margin: Annotated[
        float, typer.Option(help="The smallest gain that the test should detect, in points a deal.")
    ] = defaults.MIN_MARGIN,
    alpha: Annotated[float, typer.Option(help="The chance of calling an equal bot better.")] = defaults.ALPHA,
    beta: Annotated[float, typer.Option(help="The chance of missing a gain of --min-margin.")] = defaults.BETA,
    min_deals: Annotated[int, typer.Option(help="The fewest deals to play before a verdict.")] = defaults.MIN_DEALS,
    max_deals: Annotated[
        int, typer.Option(help="The most deals to play. After these the verdict is undecided.")
    ] = defaults.MAX_DEALS,
) -> None:
    """Test whether NEW is better than OLD.

    Exits with 0 for better, 1 for not better and 3 for undecided.
    """
    from tindahan_env.eval import compare

    bots = flags.entrant(new), flags.entrant(old), None if against is None else flags.entrant(against)
    with flags.measuring(bots) as (arguments, _):
        result = compare(
            *bots, min_margin=min_margin, alpha=alpha, beta=beta, min_deals=min_deals, max_deals=max_deals, **arguments
        )
    flags.report(result.to_dict())
    raise typer.Exit(_EXIT_STATUS[result.verdict])
