"""The folder of a training run."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from tindahan_env.agents.external.checksums import changed_files, class_checksum
from tindahan_env.agents.names import split_label, stored_name, with_successors
from tindahan_env.agents.neural.user_classes import check_stored_class, parse_class, user_class
from tindahan_env.formats.run_folder import RunFolder
from tindahan_env.formats.stored import Format
from tindahan_env.support.errors import InputError
from tindahan_env.support.types import Document
from tindahan_env.train.settings import HARDWARE, NEUTRAL, Settings

CURVE_FILE = "learning_curve.png"
PROGRESS_FILE = "progress.json"


def from_version_1(settings: Document) -> Document:
    """A setting that the run lacks gets the value that changes nothing. The network then was `fruit`."""
    kept = {key: value for key, value in settings.items() if key != "revive"}
    full = Settings(network="fruit", **NEUTRAL).document() | kept
    return {key: value for key, value in full.items() if ":" not in full["network"] or key not in ("width", "depth")}


def with_agents(settings: Mapping[str, Any], change: Any = with_successors) -> Document:
    """The settings with each agent's name changed. A label in front of it stays."""

    def changed(text: Any) -> Any:
        return (
            text and text.removesuffix(name := split_label(text)[1]) + change(name) if isinstance(text, str) else text
        )

    names = {key: settings[key] for key in ("init", "eval_against", "opponents") if key in settings}
    return {**settings} | {
        key: [*map(changed, value)] if isinstance(value, list | tuple) else changed(value)
        for key, value in names.items()
    }


def check_unedited(before: Document, now: Document, where: str) -> None:
    changed = changed_files(before.get("code", {}), now["code"])
    if (checksum := before.get("network_sha256")) and ":" in now["network"]:  # all that version 1 kept
        changed += [now["network"]] * (class_checksum(user_class(parse_class(now["network"])[0])) != checksum)
    if changed:
        raise InputError(
            f"{', '.join(changed)} has changed since {where} began. Restore the old version to go on, or start anew."
        )


class TrainingFolder(RunFolder):
    SETTINGS_FILE = "run.json"
    FORMAT = Format("run", dict[str, Any], [from_version_1], "Start one in another folder.")
    FREE_TO_CHANGE = (*RunFolder.FREE_TO_CHANGE, *HARDWARE, "code")

    @classmethod
    def settings_in(cls, path: Path, asked: Collection[str]) -> Document:
        """To resume the run with. A name that runs code needs trust, unless the user has `asked` for it again."""
        stored, file = cls.stored_in(path), path / cls.SETTINGS_FILE
        kept = {
            key: value for key, value in stored.items() if key in Settings.__dataclass_fields__ and key not in asked
        }
        for text in (str(kept.get(key)) for key in ("network", "method")):
            if ":" in text:
                check_stored_class(text, file)
        return with_agents(kept, lambda name: stored_name(name, file))

    def stored(self) -> Document:
        return with_agents(super().stored())

    def check(self) -> None:
        super().check()
        if self.resume:
            check_unedited(self.stored(), self.settings, f"the run in {self.path}")
