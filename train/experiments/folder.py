"""The folder of an experiment, which holds an ordinary run for each arm and seed."""

from pathlib import Path
from typing import Self

from tindahan_env.formats.documents import check_version, parse_json
from tindahan_env.formats.run_folder import RunFolder
from tindahan_env.support.errors import InputError
from tindahan_env.support.files import write_atomically
from tindahan_env.support.types import Document
from tindahan_env.train.experiments.design import Design
from tindahan_env.train.run.folder import PROGRESS_FILE, TrainingFolder
from tindahan_env.train.settings import HARDWARE, Settings
from tindahan_env.version import __version__

RESULT_FILE, REPORT_FILE, CURVES_FILE = "result.json", "report.html", "curves.png"


def _lasting(settings: Document) -> Document:
    return {key: value for key, value in settings.items() if key not in (*HARDWARE, "seed")}


class ExperimentFolder(RunFolder):
    SETTINGS_FILE = "experiment.json"
    VERSION = 1

    @classmethod
    def of(cls, path: Path, seeds: list[int], arms: dict[str, Document], resume: bool) -> Self:
        """`arms` has each one's settings as its runs store them."""
        lasting = {name: _lasting(settings) for name, settings in arms.items()}
        return cls(path, {"package": __version__, "seeds": seeds, "arms": list(arms), "settings": lasting}, resume)

    @classmethod
    def settings_stored_in(cls, path: Path) -> Document:
        """A setting that is newer than the experiment has its default."""
        stored, defaults = super().settings_stored_in(path), _lasting(Settings().document())
        try:
            return stored | {"settings": {name: defaults | arm for name, arm in stored["settings"].items()}}
        except (AttributeError, KeyError, TypeError):
            raise InputError(f"{path / cls.SETTINGS_FILE} is damaged. Start again in another folder.") from None

    def run_path(self, arm: str, seed: int) -> Path:
        return self.path / "runs" / arm / f"seed-{seed}"

    def finished_curve(self, design: Design, arm: str, seed: int) -> list[Document] | None:
        file = self.run_path(arm, seed) / PROGRESS_FILE
        try:
            progress = check_version(parse_json(file.read_bytes()), "run", TrainingFolder.VERSION)
            return list(progress["curve"]) if progress["evaluations"] == design.first.evals else None
        except (OSError, ValueError, KeyError, TypeError):  # resuming the run writes it again
            return None

    def receive(self, run: Path, files: dict[str, bytes]) -> None:
        """Keep a run that was trained on another disk. The file that marks it as finished comes last."""
        for name in sorted(files, key=lambda name: (name == PROGRESS_FILE, name != TrainingFolder.SETTINGS_FILE)):
            (run / name).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(run / name, files[name])
