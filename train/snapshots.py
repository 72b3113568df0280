"""The models that a run keeps along the way."""

from pathlib import Path


class Snapshots:
    """Number k of `count` is the model at k / `count` of the run. Those up to `taken` are the run's so far."""

    def __init__(self, out: Path, count: int) -> None:
        self.folder, self._digits = out / "snapshots", len(str(count))
        self.taken = 0

    def path(self, number: int) -> Path:
        return self.folder / f"{number:0{self._digits}d}.safetensors"

    @property
    def paths(self) -> list[Path]:
        return [self.path(number + 1) for number in range(self.taken)]
