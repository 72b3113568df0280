import json
from pathlib import Path
from typing import Annotated

import typer

from tindahan_env.cli import options
from tindahan_env.cli.output import printable
from tindahan_env.cli.position_flags import PositionFlags


@options.with_flags
def command(
    flags: PositionFlags,
    file: Annotated[Path | None, typer.Argument(help="A position as JSON. Flags replace what it says.")] = None,
    hand: Annotated[str | None, typer.Option(help='The cards that you hold now, as in "B 1 6 D 2 9".')] = None,
    seat: Annotated[
        int | None, typer.Option(help="Your seat. It must be the seat to move, so this only checks the moves.")
    ] = None,
    worlds: Annotated[
        int | None,
        typer.Option(
            help="Deal the unseen cards this many times and play each deal to the end. Slower than the default."
        ),
    ] = None,
    why_not: Annotated[
        list[str] | None, typer.Option(metavar="MOVE", help="Also say what this move loses to the best. Repeatable.")
    ] = None,
) -> None:
    """Rank the legal moves of a position, say why, and show where the unseen cards probably are."""
    from tindahan_env.eval import advise
    from tindahan_env.eval.reports.text import wrapped
    from tindahan_env.formats.positions import amended, read_position

    position = amended(read_position(file) if file else None, hand=hand, seat=seat, **flags.changes())
    advice = advise(position, worlds=worlds, seed=flags.seed, judge=flags.judge, opponents=flags.opponent)
    answers = ["\n".join(wrapped(advice.why_not(move))) for move in why_not or ()]
    print(json.dumps(advice.to_dict()) if flags.json else printable("\n\n".join([str(advice), *answers])))
