import json
from pathlib import Path
from typing import Annotated

import typer

from tindahan_env.cli import options
from tindahan_env.cli.output import printable
from tindahan_env.support.errors import InputError


def command(
    file: Annotated[Path, typer.Argument(help="A .jsonl file of records.")],
    line: Annotated[int | None, typer.Option(help="Show only the record on this line.")] = None,
    check: Annotated[bool, typer.Option("--check", help="Only check the records.")] = False,
    as_json: options.Json = False,
) -> None:
    """Check records against the rules, and show them trick by trick."""
    from tindahan_env.formats.record_files import checked_records
    from tindahan_env.render.story import story_of

    count = moves = 0
    for number, record in checked_records(file):
        if line not in (None, number):
            continue
        count, moves = count + 1, moves + len(record.moves)
        if not (check or as_json):
            print(printable(f"Line {number}: {story_of(record)}\n"))
        if line is not None:
            break
    if not count:
        raise InputError(f"{file} has no record{'' if line is None else f' on line {line}'}. Check the file.")
    summary = f"{count} {'record follows' if count == 1 else 'records follow'} the rules."
    print(json.dumps({"version": 1, "records": count, "moves": moves}) if as_json else summary)
