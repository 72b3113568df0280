"""One run of an experiment, as a task for a worker."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from tindahan_env.agents.entrants import Lineup
from tindahan_env.agents.neural.user_classes import SentClass
from tindahan_env.support.trust import Trust, trusting
from tindahan_env.train.experiments.design import naming_arm
from tindahan_env.train.run.folder import TrainingFolder
from tindahan_env.train.run.start import train
from tindahan_env.train.settings import Settings
from tindahan_env.workers.file_bundle import stamp


@dataclass(frozen=True)
class RunTask:
    """The lineup holds every agent that the experiment names, with that name as its label."""

    arm: str
    settings: Settings
    classes: list[SentClass]  # sending them makes the user's classes known to the worker
    out: Path
    landmark: tuple[Path, tuple[int, ...]]  # a file of the experiment and its stamp, which tell if the disk is shared
    trust: Trust

    def run(self, lineup: Lineup) -> dict[str, bytes]:
        """It gives the run's files if it could not write them in their place."""
        if stamp(self.landmark[0]) == self.landmark[1]:
            self._train(self.out, lineup)
            return {}
        with tempfile.TemporaryDirectory() as folder:
            self._train(Path(folder), lineup)
            files = filter(Path.is_file, Path(folder).rglob("*"))
            return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}

    def _train(self, out: Path, lineup: Lineup) -> None:
        entrants = dict(zip(lineup.labels, lineup.entrants, strict=True))
        with naming_arm(f"{self.arm}, seed {self.settings.seed}"), trusting(*self.trust):
            train(self.settings, out, (out / TrainingFolder.SETTINGS_FILE).exists(), entrants.__getitem__)
