from typing import Annotated

import typer

from tindahan_env.cli import options
from tindahan_env.cli.arena_flags import ArenaFlags
from tindahan_env.support import defaults

_EXIT_STATUS = {"better": 0, "no worse": 0, "not better": 1, "worse": 1, "undecided": 3}


@options.with_flags
def command(
    flags: ArenaFlags,
    new: Annotated[str, typer.Argument(help=options.AGENT_HELP)],
    old: Annotated[str, typer.Argument(help="The agent to beat.")],
    against: Annotated[
        str | None, typer.Option(metavar="FIELD", help="The agent in the other seats, by default OLD.")
    ] = None,
    no_worse: Annotated[
        bool, typer.Option("--no-worse", help="Test only that NEW has not lost --min-margin, as a gate in CI.")
    ] = False,
    by: Annotated[
        str, typer.Option(metavar="margin|win", help="What to test: the margin in points, or the share of wins.")
    ] = defaults.COMPARE_BY,
    min_margin: Annotated[
        float | None,
        typer.Option(
            help="The smallest gain or loss that the test should detect.",
            show_default=f"{defaults.MIN_MARGIN} points a deal, or with --by win a share of {defaults.MIN_WIN_SHARE}",
        ),
    ] = None,
    alpha: Annotated[
        float,
        typer.Option(help="The chance of passing an equal bot as better, or one that loses --min-margin as no worse."),
    ] = defaults.ALPHA,
    beta: Annotated[
        float, typer.Option(help="The chance of missing a gain of --min-margin, or of calling an equal bot worse.")
    ] = defaults.BETA,
    min_deals: Annotated[int, typer.Option(help="The fewest deals to play before a verdict.")] = defaults.MIN_DEALS,
    max_deals: Annotated[
        int, typer.Option(help="The most deals to play. After these the verdict is undecided.")
    ] = defaults.MAX_DEALS,
) -> None:
    """Test whether NEW is better than OLD.

    Exits with 0 for better or no worse, 1 for not better or worse, and 3 for undecided.
    """
    from tindahan_env.eval import compare

    bots = flags.entrant(new), flags.entrant(old), None if against is None else flags.entrant(against)
    with flags.measuring(bots) as (arguments, _):
        arguments |= {"no_worse": no_worse, "by": by, "min_margin": min_margin, "alpha": alpha, "beta": beta}
        result = compare(*bots, min_deals=min_deals, max_deals=max_deals, **arguments)
    flags.report(result.to_dict())
    raise typer.Exit(_EXIT_STATUS[result.verdict])
