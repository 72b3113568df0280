"""`train`, as Python programs call it."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tindahan_env.eval.arena.runs import Progress
from tindahan_env.support.reading import read_path
from tindahan_env.support.trust import trusting
from tindahan_env.support.types import Document, PathLike
from tindahan_env.support.validation import flag
from tindahan_env.train.resolving import resolve
from tindahan_env.train.run import start
from tindahan_env.train.run.checkpoint import TrainingProgress
from tindahan_env.train.run.folder import CURVE_FILE
from tindahan_env.train.snapshots import Snapshots


@dataclass(frozen=True)
class Run:
    """A finished training run. Like its `path`, it serves as an agent's name."""

    path: Path
    curve: list[Document] = field(repr=False)  # the evaluations, as in progress.json
    snapshots: list[Path] = field(repr=False)  # oldest first

    def __fspath__(self) -> str:
        return str(self.path)

    def _repr_png_(self) -> bytes:
        return (self.path / CURVE_FILE).read_bytes()


def train(
    out: PathLike,
    *,
    resume: bool = False,
    workers: int | None = None,
    ray: str | None = None,
    progress: Progress | None = None,
    trust_pickle: bool = False,
    trust_code: bool = False,
    **settings: Any,
) -> Run:
    """Train an agent into the new folder `out`, or with `resume` go on with the run there.

    `settings` are the flags of `tindahan train`, with underscores, and `network` and `method` may be your classes.
    After each iteration `progress` gets the steps done and the steps in all, or seconds for a run set in minutes.

        run = train("runs/a", game="bastos", players=3, steps=200_000)
    """
    path, resume = read_path("out", out), flag("resume", resume)
    with trusting(trust_code, trust_pickle):
        resolved = resolve(settings, resumed=path if resume else None)
    most = resolved.steps or math.ceil(60 * resolved.minutes)

    def watch(fraction: float, _: TrainingProgress) -> None:
        if progress:
            progress(round(fraction * most), most)

    with trusting(trust_code, trust_pickle):
        reached = start.train(resolved, path, resume, start.entrant_named, watch, workers, ray)
    snapshots = Snapshots(path, resolved.snapshots)
    snapshots.taken = resolved.snapshots
    return Run(path, reached.curve, [*filter(Path.exists, snapshots.paths)])
