"""Optional dependencies. A missing one is bad input, with the command that installs it."""

from importlib.util import find_spec

from tindahan_env.support.errors import InputError


def require(extra: str, *modules: str) -> None:
    """Call this before importing the top-level `modules`, which the named extra installs."""
    for module in modules:
        if find_spec(module) is None:
            raise InputError(f'This needs {module}, which is not installed. Run: pip install "tindahan-env[{extra}]"')


def require_networks() -> None:
    """Call this before importing anything that plays or trains a network."""
    require("train", "torch", "safetensors")
