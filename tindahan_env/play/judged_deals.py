"""What each of the person's decisions lost, kept on disk so that a deal is judged only once."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from tindahan_env.agents.loading import load_neural_agent
from tindahan_env.formats.records import PERSON, Record
from tindahan_env.formats.stored import Format
from tindahan_env.play import hints
from tindahan_env.support import defaults
from tindahan_env.support.errors import InputError


class Loss(NamedTuple):
    place: int  # among the deal's moves
    kind: str  # of decision
    points: float


class _Stored(Struct, tag_field="kind", tag="judged deals"):
    judge: str
    deals: dict[str, list[Loss]]


_FORMAT = Format("file of judged deals", _Stored, [lambda old: old | {"deals": {}}])  # version 1 judged another way


class JudgedDeals:
    """The file only saves time. If it is damaged, or is another judge's, the deals are judged again."""

    def __init__(self, folder: Path | None) -> None:
        self.judge = load_neural_agent(defaults.JUDGE).name
        self._file, self._stored = folder and folder / "judged" / "losses.json", _Stored(self.judge, {})
        with suppress(OSError, InputError):
            if self._file and (stored := _FORMAT.read(self._file)).judge == self.judge:
                self._stored = stored

    def losses(self, record: Record) -> list[Loss] | None:
        return self._stored.deals.get(_key(record))

    def add(self, record: Record) -> None:
        verdicts = hints.verdicts(record, record.extras["agents"].index(PERSON))
        self._stored.deals[_key(record)] = [Loss(one["index"], one["kind"], one["lost"]) for one in verdicts]
        if self._file:
            with suppress(OSError, InputError):
                self._file.parent.mkdir(parents=True, exist_ok=True)
                _FORMAT.write(self._file, self._stored, indent=None)


def _key(record: Record) -> str:
    return hashlib.sha256(json.dumps(record.document(), sort_keys=True).encode()).hexdigest()[:24]
