import json
from pathlib import Path
from typing import Annotated

import typer

from tindahan_env.cli import options
from tindahan_env.cli.output import Stopped, printable, progress_bar
from tindahan_env.cli.train import say_how_to_go_on
from tindahan_env.support.extras import require


def command(
    file: Annotated[
        Path, typer.Argument(help="TOML with seeds, the settings that all arms share, and an [arms.NAME] for each.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder for the runs and the report.")],
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the experiment in --out.")] = False,
    workers: Annotated[int, typer.Option(help="How many runs to train at once. The result is the same for any.")] = 1,
    ray: options.Ray = None,
    as_json: options.Json = False,
) -> None:
    """Train several settings with several seeds, and compare them with intervals across the seeds."""
    require("train")
    from tindahan_env.train.experiments.folder import REPORT_FILE, ExperimentFolder
    from tindahan_env.train.experiments.report import as_text
    from tindahan_env.train.experiments.running import experiment

    try:
        with progress_bar("training") as show:
            result = experiment(
                file,
                out,
                resume=resume,
                workers=workers,
                ray=ray,
                progress=lambda done, most: show(done / most, f"{done} of {most} runs"),
            ).to_dict()
    except Stopped:
        if (out / ExperimentFolder.SETTINGS_FILE).exists():
            say_how_to_go_on(["experiment", str(file)], out, workers=workers > 1 and workers, ray=ray)
        raise
    print(json.dumps(result) if as_json else printable(f"{as_text(result)}\nReport: {out / REPORT_FILE}"))
