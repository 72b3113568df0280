"""Short forms of long labels, for tables and plots."""

import os
import re
from collections.abc import Sequence

from rich.cells import cell_len

_CONTEXT = 8  # letters that are shown after the place where a label parts from the one most like it


def _cut(label: str, others: Sequence[str], width: int) -> str:
    if cell_len(label) <= width:
        return label
    room = width // 2 if cell_len(label) > len(label) else width  # some scripts take two columns a letter
    shared = max((len(os.path.commonprefix([label, other])) for other in others), default=0)  # noqa: RUF071
    if shared + _CONTEXT < room:
        return f"{label[: room - 1]}…"
    words = (found.end() for found in re.finditer(r"\W", label[:shared]))
    start = min((place for place in words if shared + _CONTEXT - place < room), default=max(shared - _CONTEXT, 0))
    return f"…{label[1 - room :]}" if len(label) - start < room else f"…{label[start : start + room - 2]}…"


def short_labels(labels: Sequence[str], width: int) -> dict[str, str]:
    """Each keeps the part that tells it from the rest. Where that is not enough, it also gets its place in the list."""
    plain = [" ".join(label.split()) for label in labels]
    others = [plain[:index] + plain[index + 1 :] for index in range(len(plain))]
    cuts = [_cut(label, rest, width) for label, rest in zip(plain, others, strict=True)]
    return {
        label: cut if cuts.count(cut) == 1 else f"{_cut(plain[index], others[index], width - 6)} [{index + 1}]"
        for index, (label, cut) in enumerate(zip(labels, cuts, strict=True))
    }
