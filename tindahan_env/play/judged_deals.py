"""What each of the person's decisions lost, kept on disk so that a deal is judged only once."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tindahan_env.agents.loading import load_neural_agent
from tindahan_env.formats.documents import check_version, parse_json
from tindahan_env.formats.records import Record
from tindahan_env.play import hints
from tindahan_env.support import defaults
from tindahan_env.support.errors import InputError
from tindahan_env.support.files import write_atomically

VERSION = 1
KIND = "judged deals"


class Loss(NamedTuple):
    place: int  # among the deal's moves
    kind: str  # of decision
    points: float


class JudgedDeals:
    """The file only saves time. If it is damaged, or is another judge's, the deals are judged again."""

    def __init__(self, folder: Path | None) -> None:
        self.judge = load_neural_agent(defaults.JUDGE).name
        self._file = folder / "judged" / "losses.json" if folder else None
        self._losses: dict[str, list[Loss]] = {}
        with suppress(OSError, ValueError, TypeError, KeyError, AttributeError):
            stored = check_version(parse_json(self._file.read_bytes()) if self._file else None, KIND, VERSION)
            if stored["judge"] == self.judge:
                self._losses = {
                    key: [Loss(int(place), str(kind), float(points)) for place, kind, points in losses]
                    for key, losses in stored["deals"].items()
                }

    def losses(self, record: Record) -> list[Loss] | None:
        return self._losses.get(_key(record))

    def add(self, records: Sequence[Record]) -> None:
        for record, deal in zip(records, hints.own_review(records)["deals"], strict=True):
            self._losses[_key(record)] = [Loss(move["index"], move["kind"], move["lost"]) for move in deal["moves"]]
        if self._file:
            with suppress(OSError, InputError):
                self._file.parent.mkdir(parents=True, exist_ok=True)
                document = {"version": VERSION, "kind": KIND, "judge": self.judge, "deals": self._losses}
                write_atomically(self._file, json.dumps(document) + "\n")


def _key(record: Record) -> str:
    return hashlib.sha256(json.dumps(record.document(), sort_keys=True).encode()).hexdigest()[:24]
