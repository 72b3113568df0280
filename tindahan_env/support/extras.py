"""Optional dependencies. A missing one is bad input, with the command that installs it."""

from importlib.util import find_spec

from tindahan_env.support.errors import InputError

_MODULES = {
    "train": ("torch", "safetensors", "sb3_contrib", "stable_baselines3", "tensorboard"),
    "web": ("flask", "waitress"),
    "onnx": ("onnx", "onnxruntime", "onnxscript"),
    "ray": ("ray",),
    "openspiel": ("pyspiel",),
}


def require(extra: str, *modules: str) -> None:
    """Call this before importing what the extra installs. It looks for these of its modules, or else for all."""
    for module in modules or _MODULES[extra]:
        if find_spec(module) is None:
            raise InputError(f'This needs {module}, which is not installed. Run: pip install "tindahan-env[{extra}]"')


def require_networks() -> None:
    """Playing a network takes less than training one."""
    require("train", "torch", "safetensors")
