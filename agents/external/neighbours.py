"""The modules beside a user's file. Two bots may each have a `strategy.py`, and each must get its own.

They keep their usual names, so that pickles and caches still find them. `sys.modules` holds those of one bot at a
time, and an `import` in a bot's code, however late, first brings that bot's own back.
"""

import ast
import builtins
import site
import sys
import sysconfig
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar

_LIBRARIES = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]


def is_installed(path: Path) -> bool:
    return any(path.is_relative_to(folder) for folder in _LIBRARIES)


def _is_library(name: str) -> bool:
    """A library wins over a neighbour of the same name."""
    return name in (*sys.stdlib_module_names, "tindahan_env") or PathFinder.find_spec(name, _LIBRARIES) is not None


@lru_cache(64)  # tuning loads a bot anew for each candidate
def _imports_and_calls(source: bytes) -> list[ast.AST]:
    return [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Import | ast.ImportFrom | ast.Call)]


def _imported_names(file: Path, folder: Path) -> Iterator[list[str]]:
    """Every dotted name that the file may import, in parts, counted from `folder`."""
    with suppress(SyntaxError, ValueError, OSError):  # loading it says what is wrong
        package = file.parent.relative_to(folder).parts
        for node in _imports_and_calls(file.read_bytes()):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".") for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = package[: len(package) - node.level + 1] if node.level else ()
                module = node.module.split(".") if node.module else []
                yield from ([*base, *module, alias.name] for alias in node.names)
            elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(("import_module", "__import__")):
                yield from (str(name.value).split(".") for name in node.args[:1] if isinstance(name, ast.Constant))


def module_files(parts: Sequence[str], folder: Path) -> Iterator[Path]:
    """The files under `folder` that importing this dotted name runs, outermost first."""
    for part in parts:
        if not part.isidentifier() or not (spec := PathFinder.find_spec(part, [str(folder)])):
            return
        if spec.origin:
            yield Path(spec.origin)
        folder /= part


def imported_files(file: Path, folder: Path) -> list[Path]:
    """`file`, and the files under `folder` that it imports, directly or not. No code is run."""
    PathFinder.invalidate_caches()
    files = [file]
    for source in files:  # which grows meanwhile
        for parts in _imported_names(source, folder) if source.suffix == ".py" else ():
            if not _is_library(parts[0]):
                files += [found for found in module_files(parts, folder) if found not in files]
    return files


def _neighbourhood_of(module: object) -> "Neighbourhood | None":
    state = getattr(getattr(module, "__spec__", None), "loader_state", None)
    return state if isinstance(state, Neighbourhood) else None


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, own_builtins: dict[str, Any]) -> None:
        super().__init__(name, path)
        self._builtins = own_builtins

    def exec_module(self, module: ModuleType) -> None:
        """From the source, since a cached copy misses an edit within the same second."""
        vars(module)["__builtins__"] = self._builtins
        exec(compile(self.get_data(self.path), self.path, "exec"), vars(module))


class Neighbourhood:
    """One file's own copies of the modules in its folder. The class is also the finder that imports them."""

    _current: ClassVar["Neighbourhood | None"] = None
    _added: ClassVar[set[str]] = set()  # the folders that we put on `sys.path`
    _lock: ClassVar = threading.RLock()

    def __init__(self, file: Path) -> None:
        self._file, self._modules, self._depth = file, dict[str, ModuleType](), 0
        self._builtins = {**vars(builtins), "__import__": self._import}
        self._names = {path.name.partition(".")[0] for path in file.parent.iterdir()}
        self._owned: dict[str, bool] = {}

    def load(self, name: str) -> ModuleType:
        """Run the file itself, as the module `name`."""
        if (folder := str(self._file.parent)) not in sys.path:
            sys.path.append(folder)  # for the processes that it starts
            self._added.add(folder)
        module = sys.modules[name] = ModuleType(name)
        loader = _Loader(name, str(self._file), self._builtins)
        module.__file__, module.__spec__ = str(self._file), spec_from_file_location(name, self._file)
        try:
            with self.entered():
                loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
        return module

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Within this block, the names of the neighbours mean this file's own."""
        with self._lock:
            outer = Neighbourhood._current
            if outer is self and self._depth:
                yield
                return
            if outer:
                outer.withdraw()
            displaced = {name: sys.modules.pop(name) for name in self._in_use()}
            sys.modules.update(self._modules)
            Neighbourhood._current, self._depth = self, self._depth + 1
            if Neighbourhood not in sys.meta_path:
                sys.meta_path.insert(0, Neighbourhood)
            try:
                yield
            finally:
                self._depth -= 1
                self.withdraw()
                if outer and outer.is_entered:  # one bot has loaded another
                    outer.restore()
                else:  # what clashes with nothing stays, for code that looks a class up by its module's name
                    sys.modules.update({name: one for name, one in self._modules.items() if self._is_free(name)})
                sys.modules.update(displaced)

    @property
    def is_entered(self) -> bool:
        return self._depth > 0

    def withdraw(self) -> None:
        """Take this file's modules out of `sys.modules`."""
        for name in self._in_use():
            if _neighbourhood_of(sys.modules[name]) is self:
                self._modules[name] = sys.modules.pop(name)

    def restore(self) -> None:
        Neighbourhood._current = self
        sys.modules.update(self._modules)

    def _in_use(self) -> list[str]:
        tops = ((name, name.partition(".")[0]) for name in list(sys.modules))
        return [name for name, top in tops if top in self._names and self._owns(top)]

    def _is_free(self, name: str) -> bool:
        """Whether the user's own program would find no other file by this name."""
        top, usual = name.partition(".")[0], [entry for entry in sys.path if entry not in self._added]
        theirs, ours = PathFinder.find_spec(top, usual), PathFinder.find_spec(top, [str(self._file.parent)])
        return theirs is None or (ours is not None and theirs.origin == ours.origin)

    def _owns(self, name: str) -> bool:
        if name not in self._owned:
            spec = PathFinder.find_spec(name, [str(self._file.parent)]) if name in self._names else None
            loaded = sys.modules.get(name)
            if spec is None or _is_library(name):
                self._owned[name] = False
            elif spec.origin is None:  # a bare folder, which any real module wins over
                usual = getattr(loaded, "__spec__", None) or PathFinder.find_spec(name)
                self._owned[name] = usual is None or usual.origin is None
            else:  # the very file that the user's own program has imported stays shared with it
                is_shared = getattr(loaded, "__file__", None) == spec.origin and not _neighbourhood_of(loaded)
                self._owned[name] = not is_shared
        return self._owned[name]

    def _import(self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        top = name.partition(".")[0]
        is_in_place = Neighbourhood._current is self and _neighbourhood_of(sys.modules.get(top)) is self
        if not level and (is_in_place or not self._owns(top)):
            return builtins.__import__(name, globals, locals, fromlist, level)
        with self.entered():
            return builtins.__import__(name, globals, locals, fromlist, level)

    def spec_for(self, name: str, path: Sequence[str] | None) -> ModuleSpec | None:
        if not self._owns(name.partition(".")[0]) or not (self.is_entered or self._is_free(name)):
            return None
        spec = PathFinder.find_spec(name, path or [str(self._file.parent)])
        if spec is not None:
            spec.loader_state = self
            if isinstance(spec.loader, SourceFileLoader):
                spec.loader = _Loader(name, spec.loader.path, self._builtins)
            elif spec.submodule_search_locations is not None:  # or it would follow `sys.path`
                spec.submodule_search_locations = list(spec.submodule_search_locations)
        return spec

    @classmethod
    def find_spec(cls, name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        return cls._current.spec_for(name, path) if cls._current else None
