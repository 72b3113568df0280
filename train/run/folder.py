"""The folder of a training run."""

from pathlib import Path

from tindahan_env.formats.run_folder import RunFolder
from tindahan_env.support.types import Document
from tindahan_env.train.settings import HARDWARE, SWITCHED_OFF, Settings

CURVE_FILE = "learning_curve.png"
PROGRESS_FILE = "progress.json"


class TrainingFolder(RunFolder):
    SETTINGS_FILE = "run.json"
    VERSION = 1
    FREE_TO_CHANGE = (*RunFolder.FREE_TO_CHANGE, *HARDWARE, "network_sha256")

    @classmethod
    def settings_stored_in(cls, path: Path) -> Document:
        """A setting that did not exist when the run began gets the value that changes nothing."""
        return Settings(network="fruit").document() | SWITCHED_OFF | super().settings_stored_in(path)

    @classmethod
    def settings_in(cls, path: Path) -> Document:
        return {
            key: value for key, value in cls.settings_stored_in(path).items() if key in Settings.__dataclass_fields__
        }
