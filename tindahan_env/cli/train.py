import inspect
import json
import shlex
from collections.abc import Callable, Iterator
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

import typer

from tindahan_env.cli import options
from tindahan_env.cli.output import Stopped, complain, printable, progress_bar
from tindahan_env.support.extras import require
from tindahan_env.support.trust import current_trust, trusting
from tindahan_env.train.settings import HARDWARE, Settings, read_settings
from tindahan_env.train.snapshots import Snapshots

_MORE_FIGURES = {
    "nash_conv": ("NashConv", ".3f"),
    "accuracy": ("Moves matched in deals that it did not learn from", ".1%"),
}


def watcher(show: Callable[[float, str], None], against: str) -> Callable[[float, Any], None]:
    def watch(fraction: float, progress: Any) -> None:
        margin = f", {progress.curve[-1]['margin']:+.2f} against {against}" if progress.curve else ""
        show(fraction, f"{progress.steps:,} decisions{margin}")

    return watch


def say_how_to_go_on(command: list[str], out: Path, **unstored: object) -> None:
    words = ["tindahan", *command, "--out", str(out), "--resume"]
    words += [word for name, value in unstored.items() if value for word in (f"--{name}", str(value))]
    words += current_trust().flags
    complain(f"Stopped and saved. To go on: {shlex.join(words)}")


def _train(
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder for the run.")],
    config: Annotated[Path | None, typer.Option(metavar="FILE", help="Settings in TOML; flags override them.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the run in --out.")] = False,
    rule: options.Rule = None,
    workers: Annotated[
        int | None, typer.Option(help="Worker processes for rollouts. The result does not depend on how many.")
    ] = None,
    ray: options.Ray = None,
    as_json: options.Json = False,
    **flags: Any,
) -> None:
    """Train an agent. The folder of the run then serves as the agent's name."""
    require("train")
    from tindahan_env.agents.neural.model_files import MODEL_FILE
    from tindahan_env.train.resolving import resolve
    from tindahan_env.train.run.folder import CURVE_FILE, TrainingFolder
    from tindahan_env.train.run.start import entrant_named, train

    layers = read_settings(config) if config else {}, flags | {"rules": options.rules_from(rule)}
    settings = resolve(*layers, resumed=out if resume else None)
    try:
        with progress_bar("training") as show:
            watch = watcher(show, settings.eval_against)
            progress = train(settings, out, resume, entrant_named, watch, workers, ray)
    except Stopped:
        if (out / MODEL_FILE).exists():
            hardware = {name: flags[name] for name in HARDWARE if resume}
            with trusting(code=bool(TrainingFolder.stored_in(out).get("code"))):  # they named that code themselves
                say_how_to_go_on(["train"], out, workers=workers, ray=ray, **hardware)
        raise

    last = progress.curve[-len(settings.players) :]
    if as_json:
        totals = {"steps": progress.steps, "seconds": progress.seconds, "evaluations": progress.curve}
        print(json.dumps({"version": 1, "out": str(out), "model": str(out / MODEL_FILE), **totals}))
        return
    lines = [f"Trained on {progress.steps:,} decisions in {progress.seconds:.0f} seconds."]
    for point in last:
        margin = "{:+.2f} (95%: {:+.2f} to {:+.2f})".format(point["margin"], *point["ci95"])
        lines.append(f"Against a table of {settings.eval_against}, {point['players']} players: {margin}")
        lines += [f"{words}: {point[key]:{form}}" for key, (words, form) in _MORE_FIGURES.items() if key in point]
    lines.append("An interval here leaves out the variance between seeds. To compare settings, use `experiment`.")
    lines += [f"Model: {out / MODEL_FILE}", f"Learning curve: {out / CURVE_FILE}"]
    lines += [f"Snapshots: {Snapshots(out, settings.snapshots).folder}"] if settings.snapshots else []
    print(printable("\n".join(lines)))


def _flags() -> Iterator[inspect.Parameter]:
    """A flag for each setting. None stands for "not given", which lets a file or a resumed run supply it."""
    for setting in fields(Settings):
        if setting.metadata:
            default = setting.default
            kind: Any = {"players": str, "opponents": list[str]}.get(setting.name, type(default))
            shown = f"  [default: {default[0] if isinstance(default, tuple) else default}]" if default else ""
            names = ["--opponent"] if setting.name == "opponents" else []
            option = typer.Option(*names, help=setting.metadata["help"] + shown, show_default=False)
            yield inspect.Parameter(
                setting.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, option]
            )


command = options.taking(_train, [*list(inspect.signature(_train).parameters.values())[:-1], *_flags()])
