"""A tournament's folder. Each finished task is one file, written whole, so none is lost or counted twice."""

import json

from tindahan_env.eval.arena.tasks import Outcome, Task
from tindahan_env.eval.results import TournamentResult
from tindahan_env.formats.documents import parse_json
from tindahan_env.formats.run_folder import RunFolder
from tindahan_env.support.errors import InputError
from tindahan_env.support.files import write_atomically, write_json


class TournamentFolder(RunFolder):
    SETTINGS_FILE = "tournament.json"
    VERSION = 1

    def _file(self, task: Task) -> str:
        return f"deals-{task.first_deal:07d}.json"

    def read(self, task: Task) -> Outcome | None:
        path = self.path / self._file(task)
        if not path.exists():
            return None
        try:
            outcome = Outcome.from_document(parse_json(path.read_bytes()))
        except (OSError, ValueError, KeyError, TypeError):
            outcome = None
        if outcome is None or not outcome.parts.shape[:3] == outcome.forfeits.shape == task.seating.shape:
            raise InputError(f"{path} is damaged. Remove it, and those deals will be played again.")
        return outcome

    def write(self, task: Task, outcome: Outcome) -> None:
        document = {"version": self.VERSION, **outcome.document()}
        write_atomically(self.path / self._file(task), json.dumps(document, separators=(",", ":")))

    def finish(self, result: TournamentResult) -> None:
        write_json(self.path / "result.json", result)
