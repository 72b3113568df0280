"""What a node of a cluster may lack: our release of the package, and the files behind the agents.

A node that sees the driver's very files, on the same machine or a shared disk, uses them where they are. Any other
works in a private copy, and never in a folder of its own that only has the same name.
"""

import hashlib
import os
import platform
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, chdir
from dataclasses import dataclass, replace
from importlib import metadata
from itertools import takewhile
from pathlib import Path
from typing import Self

import tindahan_env
from tindahan_env import version
from tindahan_env.agents.entrants import Entrant, Lineup
from tindahan_env.agents.external.neighbours import is_installed
from tindahan_env.agents.external.programs import Program
from tindahan_env.agents.names import ClassName, with_homes
from tindahan_env.agents.protocols import Agent
from tindahan_env.support import limits
from tindahan_env.support.errors import InputError
from tindahan_env.support.files import sha256

_FOLDERS = ("support", "core", "formats", "agents", "workers", "eval", "train")  # whose code can change a result


def release() -> dict[str, str]:
    """What can change a result. The digest tells checkouts of one version apart, and torch may be any build."""
    parts = (Path(root, name) for root in tindahan_env.__path__ for name in _FOLDERS)
    files = [path for part in parts for path in part.rglob("*") if path.suffix in (".py", ".json", ".safetensors")]
    digest = hashlib.sha256("".join(sorted(map(sha256, files))).encode()).hexdigest()
    libraries = {name: metadata.version(name).partition("+")[0] for name in ("numpy", "torch")}
    return {"tindahan-env": f"{version.__version__} (code {digest[:8]})", **libraries}


def check_release(wanted: dict[str, str]) -> None:
    for name, here in release().items():
        if here != wanted.get(name):
            raise InputError(
                f"The node {platform.node()} has {name} {here}, and this run has {wanted.get(name)}. "
                "Install the same on every node."
            )


def _absolute(path: str | Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 (links stay, as they are in the agent's name)


def _is_installed(path: str) -> bool:
    return path.endswith(".zip") or is_installed(_absolute(path))


def _own_modules() -> Iterator[Path]:
    """The user's imported code. A bot may use any of it, and a live agent may be pickled as a name in it."""
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        is_users = name.partition(".")[0] not in ("tindahan_env", "__main__", "__mp_main__")
        if is_users and isinstance(file, str) and not _is_installed(file) and Path(file).is_file():
            yield Path(file)


def _files_behind(entrant: Entrant, agent: Agent) -> Iterator[Path]:
    if isinstance(agent, Program):
        yield from (path for path in agent.files if path != Path(agent.arguments[0]))
    elif name := entrant.name:
        yield from filter(Path.is_file, map(Path, name.paths))
        for path in entrant.files(agent):
            if not isinstance(name, ClassName):
                yield from [path] if name.paths else []  # the shipped weights are part of the release
            elif not _is_installed(str(path)):
                yield from filter(Path.is_file, path.parent.glob("*.py"))  # it may import them only once it plays


def stamp(path: Path) -> tuple[int, ...]:
    """Equal only for one and the same file, unchanged, or one and the same folder."""
    try:
        found = path.stat()
    except OSError:
        return ()
    return (found.st_ino,) if path.is_dir() else (found.st_ino, found.st_size, found.st_ctime_ns)


def _program_hash(program: str) -> str | None:
    found = shutil.which(program)
    return sha256(Path(found)) if found and os.access(found, os.R_OK) else None


@dataclass(frozen=True)
class FileBundle:
    folder: Path  # the working directory
    search_path: tuple[list[Path], list[Path]]  # the user's own entries, before and after the installed ones
    named: set[str]  # the absolute paths in the agents' names
    programs: dict[str, str | None]  # the hash of each that an `exec:` bot runs
    stamps: dict[Path, tuple[int, ...]]
    contents: dict[Path, bytes]
    obstacle: str | None  # why a copy will not do

    @classmethod
    def of(cls, lineup: Lineup) -> Self:
        files, folders, named, programs, obstacle = set(_own_modules()), {Path()}, set[str](), {}, None
        for entrant, agent in zip(lineup.entrants, lineup.agents, strict=True):
            if isinstance(agent, Program):
                programs[agent.arguments[0]] = _program_hash(agent.arguments[0])
                obstacle = f"{entrant.label} is a program, whose files cannot all be known"
            files.update(_files_behind(entrant, agent))
            for path in map(Path, paths := entrant.name.paths if entrant.name else ()):
                if path.is_dir() and isinstance(entrant.name, ClassName):
                    folders.add(path)
                    obstacle = f"{entrant.label} names the whole folder {path}"
            named.update(filter(os.path.isabs, paths))
        files = {_absolute(path) for path in files if os.access(path, os.R_OK)}
        if sum(path.stat().st_size for path in files) > limits.BUNDLE_BYTES:
            obstacle = f"the agents' files are over {limits.BUNDLE_BYTES >> 20} MB"
        first = [*takewhile(lambda entry: not _is_installed(entry), sys.path)]
        last = [entry for entry in sys.path[len(first) :] if not _is_installed(entry)]
        stamps = {path: stamp(path) for path in (*files, *map(_absolute, folders))}
        contents = {} if obstacle else {path: path.read_bytes() for path in files}
        search_path = [*map(_absolute, first)], [*map(_absolute, last)]
        return cls(Path.cwd(), search_path, named, programs, stamps, contents, obstacle)

    def unpack(self, stack: ExitStack) -> Callable[[Entrant], Entrant]:
        """Make this process see the driver's files, until `stack` closes. Gives each entrant its name here."""
        is_shared = all(stamp(path) == known for path, known in self.stamps.items())
        if self.obstacle and not is_shared:
            raise InputError(
                f"The node {platform.node()} does not see this run's files, and they cannot be sent: {self.obstacle}. "
                "Run from a folder that all nodes share, with the agents in it, or use --workers."
            )
        root = "" if is_shared else stack.enter_context(tempfile.TemporaryDirectory(prefix="tindahan-"))
        if root:
            Path(f"{root}{self.folder}").mkdir(parents=True, exist_ok=True)
            for path, content in self.contents.items():
                Path(f"{root}{path.parent}").mkdir(parents=True, exist_ok=True)
                Path(f"{root}{path}").write_bytes(content)
        stack.enter_context(chdir(f"{root}{self.folder}"))
        first, last = ([f"{root}{entry}" for entry in entries] for entries in self.search_path)
        drivers = {*self.search_path[0], *self.search_path[1]}  # Ray puts some of them on every node's path
        sys.path[:] = [*first, *(entry for entry in sys.path if Path(entry) not in drivers), *last]
        for program, digest in self.programs.items():
            if _program_hash(program) != digest:
                raise InputError(f"The program {program} is missing or differs on {platform.node()}. Install the same.")

        def renamed(entrant: Entrant) -> Entrant:
            if entrant.is_live or not root:
                return entrant
            name = with_homes(str(entrant.source))
            for path in self.named:
                name = re.sub(rf'(?<![^=" ]){re.escape(path)}(?![^:," ])', lambda found: root + found[0], name)
            return replace(entrant, source=name if isinstance(entrant.source, str) else Path(name))

        return renamed
