"""What every result has in common."""

import copy
from dataclasses import dataclass, field

from tindahan_env.support.types import Document


@dataclass(frozen=True, eq=False)
class Reported:
    _document: Document = field(repr=False)

    def to_dict(self) -> Document:
        """Everything, as `--json` prints it."""
        return copy.deepcopy(self._document)
