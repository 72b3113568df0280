"""The folder of an experiment, which holds an ordinary run for each arm and seed."""

from pathlib import Path
from typing import Any, Self, TypedDict

from tindahan_env.formats.run_folder import RunFolder
from tindahan_env.formats.stored import Format
from tindahan_env.support.errors import InputError
from tindahan_env.support.files import write_atomically
from tindahan_env.support.types import Document
from tindahan_env.train.run.checkpoint import PROGRESS, TrainingProgress
from tindahan_env.train.run.folder import PROGRESS_FILE, TrainingFolder, check_unedited, from_version_1, with_agents
from tindahan_env.train.settings import HARDWARE
from tindahan_env.version import __version__

RESULT_FILE, REPORT_FILE, CURVES = "result.json", "report.html", "curves"


class _Stored(TypedDict):
    package: str
    seeds: list[int]
    arms: list[str]
    settings: dict[str, dict[str, Any]]  # by arm
    code: dict[str, dict[str, str]]  # by arm: the checksums of the user's files


def _lasting(settings: Document) -> Document:
    return {key: value for key, value in settings.items() if key not in (*HARDWARE, "seed")}


def _from_version_1(stored: Document) -> Document:
    return stored | {
        "settings": {name: _lasting(from_version_1(arm)) for name, arm in stored["settings"].items()},
        "code": {},
    }


class ExperimentFolder(RunFolder):
    SETTINGS_FILE = "experiment.json"
    FORMAT = Format("experiment", _Stored, [_from_version_1], "Start again in another folder.")
    FREE_TO_CHANGE = (*RunFolder.FREE_TO_CHANGE, "code")

    @classmethod
    def of(cls, path: Path, seeds: list[int], arms: dict[str, Document], code: Document, resume: bool) -> Self:
        """`arms` has each one's settings as its runs store them."""
        lasting = {name: _lasting(settings) for name, settings in arms.items()}
        return cls(
            path, {"package": __version__, "seeds": seeds, "arms": [*arms], "settings": lasting, "code": code}, resume
        )

    def stored(self) -> Document:
        stored = super().stored()
        return stored | {"settings": {name: with_agents(arm) for name, arm in stored["settings"].items()}}

    def check(self) -> None:
        super().check()
        for arm, code in self.stored()["code"].items() if self.resume else ():
            check_unedited(
                {"code": code}, {"code": self.settings["code"].get(arm, {})}, f"the experiment in {self.path}"
            )

    def run_path(self, arm: str, seed: int) -> Path:
        return self.path / "runs" / arm / f"seed-{seed}"

    def finished(self, arm: str, seed: int) -> TrainingProgress | None:
        try:
            progress = PROGRESS.read(self.run_path(arm, seed) / PROGRESS_FILE)
        except (OSError, InputError):  # resuming the run writes it again
            return None
        return progress if progress.evaluations == self.settings["settings"][arm]["evals"] else None

    def receive(self, run: Path, files: dict[str, bytes]) -> None:
        """Keep a run that was trained on another disk. The file that marks it as finished comes last."""
        for name in sorted(files, key=lambda name: (name == PROGRESS_FILE, name != TrainingFolder.SETTINGS_FILE)):
            (run / name).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(run / name, files[name])
