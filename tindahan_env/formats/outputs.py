"""The one check of a command's output files, made before any work starts.

An output may replace only an earlier output of its own kind. So a slip of the hand cannot cost a model, a bot, a run or
the deals that a person played.
"""

import os
import re
from collections.abc import Callable, Iterable
from fnmatch import fnmatch
from itertools import combinations
from pathlib import Path
from typing import BinaryIO, NamedTuple

from tindahan_env.formats.records import PERSON
from tindahan_env.support import limits
from tindahan_env.support.errors import InputError
from tindahan_env.support.files import check_writable

_HEAD = 1024  # bytes, which tell the kinds apart
_MARKS_OF_A_RUN = ("run.json", "tournament.json", "experiment.json", "tuning.json")
_FILES_OF_A_RUN = (
    *_MARKS_OF_A_RUN,
    *("result.json", "progress.json", "deals-*.json", "*.safetensors", "learning_curve.png"),
    *("tensorboard", "snapshots", "code", "generations.json", ".lock"),
)
_AGENTS = re.compile(rb'"agents":\s*\[((?:\s*"(?:[^"\\]|\\.)*",?)*)\]')


class Kind(NamedTuple):
    noun: str
    is_ours: Callable[[BinaryIO], bool]


def _starts_with(pattern: bytes) -> Callable[[BinaryIO], bool]:
    return lambda file: re.match(pattern, file.read(_HEAD), re.DOTALL) is not None


def _holds_only_bots_deals(file: BinaryIO) -> bool:
    """Records that name no agents were typed or converted by someone, and no run can play them again."""
    lines = iter(lambda: file.readline(limits.FILE_BYTES), b"")
    seats = (b'"moves"' in line and _AGENTS.search(line) for line in lines if line.strip())
    return all(agents and f'"{PERSON}"'.encode() not in agents[1] for agents in seats)


CSV = Kind("CSV file of results", _starts_with(rb"(agent,opponent,measure|chart,group,series),"))
PAGE = Kind("report", _starts_with(rb'<!doctype html>.*<meta name="generator" content="tindahan-env">'))
PLOT = Kind("plot", _starts_with(rb"\x89PNG.*Software\0Matplotlib"))
RECORDS = Kind("file of deals played by bots alone", _holds_only_bots_deals)
ONNX = Kind("export", lambda file: file.name.lower().endswith(".onnx") and file.read(1) == b"\x08")


def check_outputs(
    outputs: Iterable[tuple[Path | None, Kind]], inputs: Iterable[str | Path] = (), folder: Path | None = None
) -> None:
    """Refuse any output that cannot be written, or that would take the place of something else.

    `inputs` are the files that the work reads. `folder` is the run's own, which need not exist yet.
    """
    given, inputs = [(path, kind) for path, kind in outputs if path is not None], list(inputs)
    for (path, _), (other, _) in combinations(given, 2):
        if _is_same(path, other):
            raise InputError(f"Two outputs name the same file, {path}. Give each its own.")
    for path, kind in given:
        if any(_is_same(path, source) for source in inputs):
            raise InputError(f"{path} is one of the inputs, and would be lost. Give the output a file of its own.")
        target = Path(os.path.realpath(path))
        is_in_folder = folder is not None and _is_same(target.parent, folder)
        is_in_run = is_in_folder or any(os.path.lexists(target.parent / mark) for mark in _MARKS_OF_A_RUN)
        if is_in_run and any(fnmatch(target.name.lower(), pattern) for pattern in _FILES_OF_A_RUN):
            raise InputError(f"{path} is one of a run's own files, and would be lost. Choose another name.")
        if folder is not None and Path(os.path.realpath(folder)).is_relative_to(target):
            raise InputError(f"{path} is a folder of the run. Give the name of a file.")
        if not is_in_folder or target.parent.exists():
            check_writable(path)
        if path.is_file() and path.stat().st_size:
            with path.open("rb") as file:
                if not kind.is_ours(file):
                    raise InputError(
                        f"{path} is not an earlier {kind.noun}, and would be lost. Choose another name, or remove it."
                    )


def _is_same(path: str | Path, other: str | Path) -> bool:
    try:
        return os.path.samefile(path, other)  # noqa: PTH121 (either may be text)
    except OSError:
        return os.path.realpath(path) == os.path.realpath(other)
