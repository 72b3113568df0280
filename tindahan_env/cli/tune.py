from pathlib import Path
from typing import Annotated

import typer

from tindahan_env.cli import options
from tindahan_env.cli.arena_flags import ArenaFlags
from tindahan_env.cli.output import Stopped, complain
from tindahan_env.support import defaults

_PARAM_HELP = (
    'A setting to tune: "greed=0.0..3.0" is real, "depth=1..4" whole, and "style=calm,bold" a choice. Repeatable.'
)


@options.with_flags
def command(
    flags: ArenaFlags,
    agent: Annotated[str, typer.Argument(help="Your bot, as file.py:Name, or as exec:COMMAND with {NAME} for each.")],
    param: Annotated[list[str], typer.Option(metavar="NAME=RANGE", help=_PARAM_HELP)],
    against: Annotated[str, typer.Option(metavar="AGENT", help="The agent in the other seats.")] = defaults.OPPONENTS,
    minutes: Annotated[float, typer.Option(help="How long to tune.")] = defaults.TUNE_MINUTES,
    deals: Annotated[int, typer.Option(help="How many fresh deals to measure the gain on.")] = defaults.EVAL_DEALS,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Keep progress and the result here.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the same command's run in --out.")] = False,
) -> None:
    """Find the best settings of a bot, and measure their gain on fresh deals."""
    from tindahan_env.eval import tune

    bots = flags.entrant(agent), flags.entrant(against)
    try:
        with flags.measuring(bots, "tuning", out) as (arguments, _):
            result = tune(*bots, param, minutes=minutes, deals=deals, out=out, resume=resume, **arguments)
    except Stopped:
        complain(f"Stopped. {'Add --resume to go on.' if out else 'With --out DIR, tuning can be resumed.'}")
        raise
    flags.report(result.to_dict())
