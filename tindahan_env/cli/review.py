import json
from pathlib import Path
from typing import Annotated

import typer

from tindahan_env.cli import options
from tindahan_env.cli.output import printable, progress_bar
from tindahan_env.support import defaults


def command(
    file: Annotated[Path, typer.Argument(help="A .jsonl file of records.")],
    seat: Annotated[int | None, typer.Option(help="Judge only this seat's moves.")] = None,
    line: Annotated[int | None, typer.Option(help="Judge only the record on this line.")] = None,
    worlds: Annotated[
        int, typer.Option(help="How many deals of the unseen cards to measure each cost in.")
    ] = defaults.REVIEW_WORLDS,
    seed: options.Seed = 0,
    workers: options.Workers = 1,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a self-contained page.")] = None,
    as_json: options.Json = False,
) -> None:
    """Mark the moves in records that cost the most, and show the better move."""
    from tindahan_env.eval import review
    from tindahan_env.formats.outputs import PAGE, check_outputs
    from tindahan_env.support.files import save

    check_outputs([(html, PAGE)], [file])
    with progress_bar("reviewing") as show:
        result = review(
            file,
            seat=seat,
            line=line,
            worlds=worlds,
            seed=seed,
            workers=workers,
            progress=lambda done, most: show(done / most, f"move {done} of {most}"),
        )
    try:
        print(json.dumps(result.to_dict()) if as_json else printable(str(result)), flush=True)
    finally:  # even if nothing reads the result
        if html:
            save(html, result.to_html())
