import json
from pathlib import Path
from typing import Annotated

import typer

from tindahan_env.cli import options
from tindahan_env.cli.output import printable, progress_bar
from tindahan_env.cli.position_flags import PositionFlags
from tindahan_env.support import defaults

_WORLDS_HELP = (
    "How many deals of the unseen cards to measure each cost in. "
    f"Without it one deal gets {defaults.REVIEW_WORLDS}, and several deals get a quick review."
)


@options.with_flags
def command(
    flags: PositionFlags,
    file: Annotated[Path | None, typer.Argument(help="A .jsonl file of records, or one seat's position.")] = None,
    hand: Annotated[
        str | None, typer.Option(help="In place of a file, with --moves: your cards, as dealt or as they are now.")
    ] = None,
    seat: Annotated[int | None, typer.Option(help="Judge only this seat's moves. With --hand, your seat.")] = None,
    agent: Annotated[
        str | None, typer.Option(metavar="LABEL", help="Judge only this agent's moves, in whichever seat it sat.")
    ] = None,
    line: Annotated[int | None, typer.Option(help="Judge only the record on this line.")] = None,
    worlds: Annotated[int | None, typer.Option(help=_WORLDS_HELP)] = None,
    workers: options.Workers = 1,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a self-contained page.")] = None,
) -> None:
    """Give each player's error rate, mark the moves that cost the most, and say why another was better."""
    from tindahan_env.formats.outputs import PAGE, check_outputs
    from tindahan_env.formats.positions import amended, in_usual_fruits
    from tindahan_env.formats.seat_deals import position_in, seat_view
    from tindahan_env.support.files import save

    check_outputs([(html, PAGE)], [file] if file else [])
    position, changes = position_in(file) if file else None, {"hand": hand, **flags.changes()}
    if position or not file:
        position, changes = amended(position, seat=seat, **changes), {}
        with in_usual_fruits(position) as (usual, _):
            seat_view(usual, backend="numpy")  # refuse a slip before the slow imports

    from tindahan_env.eval import review

    with progress_bar("reviewing") as show:
        result = review(
            position or file,
            seat=seat,
            line=line,
            agent=agent,
            worlds=worlds,
            judge=flags.judge,
            opponents=flags.opponent,
            seed=flags.seed,
            workers=workers,
            progress=lambda done, most: show(done / most, f"hand {done} of {most}"),
            num_players=changes.pop("players", None),
            **changes,
        )
    try:
        print(json.dumps(result.to_dict()) if flags.json else printable(str(result)), flush=True)
    finally:  # even if nothing reads the result
        if html:
            save(html, result.to_html())
