from typing import Annotated

import typer

from tindahan_env.cli import options
from tindahan_env.cli.arena_flags import ArenaFlags
from tindahan_env.support import defaults


def command(
    agent: Annotated[str, typer.Argument(help=options.AGENT_HELP)],
    game: options.Game = defaults.GAME,
    deals: Annotated[int, typer.Option(help="Deals at each table. Lower it for a slow agent.")] = defaults.PANEL_DEALS,
    workers: options.Workers = 1,
    as_json: options.Json = False,
    csv: options.Csv = None,
    html: options.Html = None,
) -> None:
    """Measure AGENT on a fixed panel of tables and opponents."""
    from tindahan_env.eval import benchmark

    flags = ArenaFlags(json=as_json, csv=csv, html=html)
    with flags.measuring([entrant := flags.entrant(agent)]) as (arguments, _):
        result = benchmark(entrant, game, deals=deals, workers=workers, progress=arguments["progress"])
    flags.report(result.to_dict())
