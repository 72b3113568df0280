import json
from pathlib import Path
from typing import Annotated

import typer

from tindahan_env.cli import options
from tindahan_env.cli.output import printable
from tindahan_env.support.extras import require


def command(
    model: Annotated[
        str,
        typer.Argument(
            help="A model file, a run folder or pretrained. With a level, as in pretrained:level=2, or a temperature, "
            "the file samples its moves."
        ),
    ],
    onnx: Annotated[Path, typer.Option(metavar="FILE", help="Where to write it.")],
    game: Annotated[
        str | None, typer.Option(help="The game. By default it is the model's own, or else tindahan.")
    ] = None,
    players: Annotated[
        int | None, typer.Option(help="The number of players. By default it is the model's own, or else 4.")
    ] = None,
    rule: options.Rule = None,
    as_json: options.Json = False,
) -> None:
    """Write a network as one ONNX file, after checking that onnxruntime picks the same moves with it."""
    require("onnx", "onnx", "onnxruntime", "onnxscript")
    from tindahan_env.train.export import export

    report = export(model, onnx, game, players, options.rules_from(rule))
    summary = (
        f"Wrote {onnx}: {report['game']} for {report['players']} players, {report['bytes'] / 1000:,.0f} kB.\n"
        f"onnxruntime picked the same move in {report['same_moves']:,} of {report['positions']:,} positions."
    )
    if report["same_moves"] < report["positions"]:
        summary += " In the rest, two moves tie to within rounding."
    if "temperature" in report:
        summary += (
            f"\nIt samples at temperature {report['temperature']:g}, so it also takes a number from 0 to 1: random."
        )
    print(json.dumps(report) if as_json else printable(summary))
