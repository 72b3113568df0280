"""What sets each version of `search` apart. It is not in `_search`, so that it can be read without torch."""

from typing import NamedTuple


class SearchVersion(NamedTuple):
    number: int
    worlds: int  # unless the user names a number
    model: str  # unless the user names one
    caution: float  # standard errors by which a move must beat the network's choice
    quick: bool  # a quick look has far less noise than playing each world to its end, for a little bias


SEARCHES = (
    SearchVersion(1, 128, "pretrained-v1", 0.8, quick=False),
    SearchVersion(2, 64, "pretrained-v1", 0.4, quick=True),
    SearchVersion(3, 64, "pretrained-v2", 0.4, quick=True),
    SearchVersion(4, 64, "pretrained-v3", 0.4, quick=True),
)
