"""Model files: a network's weights as safetensors, with JSON metadata. docs/formats.md describes them."""

import hashlib
import json
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors
import safetensors.torch
import torch
from torch import Tensor

from tindahan_env.agents.neural.fruit_network import Network, fruits_used, masked
from tindahan_env.agents.protocols import Agent, Unfit, from_sb3
from tindahan_env.core.games import game_named
from tindahan_env.core.setup import Setup
from tindahan_env.core.view import View
from tindahan_env.formats import documents
from tindahan_env.formats.documents import Document
from tindahan_env.support.files import write_atomically
from tindahan_env.support.validation import InputError, Ints, whole_number
from tindahan_env.version import __version__

VERSION = 1
MODEL_FILE = "model.safetensors"
_KEY = "tindahan_env"


def _checksum(tensors: Mapping[str, Tensor]) -> str:
    return hashlib.sha256(b"".join(tensors[name].numpy().tobytes() for name in sorted(tensors))).hexdigest()


def write_tensors(path: Path, tensors: Mapping[str, Tensor], about: Document) -> None:
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    write_atomically(path, safetensors.torch.save(plain, {_KEY: json.dumps({**about, "checksum": _checksum(plain)})}))


def read_tensors(path: Path, kind: str, newest: int) -> tuple[dict[str, Tensor], Mapping[str, Any]]:
    try:
        with safetensors.safe_open(path, "pt") as file:
            names, metadata = file.keys(), file.metadata() or {}
            tensors = {name: file.get_tensor(name).clone() for name in names}
        about = documents.parse_json(metadata[_KEY]) if _KEY in metadata else None
        checksum = _checksum(tensors)
    except (safetensors.SafetensorError, OSError, ValueError, TypeError) as error:
        raise InputError(f"{path} is damaged, or is not a {kind} ({error}). Copy or train it again.") from None
    if not isinstance(about, dict) or about.get("kind") != kind:
        raise InputError(f"{path} is not a tindahan-env {kind}. Give a file or folder that `tindahan train` wrote.")
    try:
        documents.check_version(about, kind, newest)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if about.get("checksum") != checksum:
        raise InputError(f"{path} is damaged: its weights do not match their checksum. Copy or train it again.")
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise InputError(f"{path} is damaged: some of its weights are not numbers. Train it again.")
    return tensors, about


def save_model(path: Path, network: Network, setups: Sequence[Setup], training: Document) -> None:
    about = {
        "kind": "model",
        "version": VERSION,
        "package": __version__,
        **documents.write_setup(setups[0]),
        "players": [setup.players for setup in setups],
        "match": setups[0].match,
        "observation_version": setups[0].game.layout.version,
        "network": {"type": "fruit", "width": network.width, "depth": network.depth},
        "training": training,
    }
    write_tensors(path, network.state_dict(), about)


def model_file(path: Path) -> Path:
    if not path.is_dir():
        return path
    if not (path / MODEL_FILE).is_file():
        raise InputError(f"{path} holds no {MODEL_FILE}. Give a model file, or a folder that `tindahan train` wrote.")
    return path / MODEL_FILE


def read_network(path: Path) -> tuple[Network, list[Setup]]:
    """The network in a model file, and the set-ups that it was trained on."""
    tensors, about = read_tensors(path, "model", VERSION)
    try:
        game, shape = game_named(about["game"]), about["network"]
        if about["observation_version"] != game.layout.version:
            raise Unfit(
                f"{path} was trained on {game.name} observations of version {about['observation_version']}, and this "
                f"release has version {game.layout.version}. Upgrade tindahan-env."
            )
        setups = [Setup.checked(game.name, players, about["rules"], about["match"]) for players in about["players"]]
        width, depth = whole_number("width", shape["width"], 2, 2048), whole_number("depth", shape["depth"], 0, 32)
        network = Network(game.name, width, depth)
        network.load_state_dict(tensors)
        network.critic_knows = tuple(setups) if about["training"].get("algo") == "selfplay" else ()
    except Unfit:
        raise
    except (AttributeError, KeyError, TypeError, RuntimeError, InputError):
        raise InputError(
            f"{path} is damaged: its weights and its description disagree. Copy or train it again."
        ) from None
    return network, setups


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


class NetworkAgent:
    """Plays the network's likeliest legal move. Without `trained_on`, it warns of nothing."""

    def __init__(self, network: Network, name: str, trained_on: Sequence[Setup] = ()) -> None:
        self.network = network
        self.name = name
        self._trained_on = trained_on
        self._checked = list(trained_on)
        self.files: list[Path] = []

    @classmethod
    def from_file(cls, path: Path, name: str) -> Self:
        network, trained_on = read_network(path)
        agent = cls(network, name, trained_on)
        agent.files = [path]
        return agent

    def _check_fit(self, setup: Setup) -> None:
        if setup in self._checked:
            return
        self.network_for(setup)
        self._checked.append(setup)
        if known := self._trained_on:
            counts = [other.players for other in known]
            changes = [f"{key}={value}" for key, value in known[0].rules.items() if setup.rules[key] != value]
            changes += [] if setup.players in counts else [f"{' or '.join(map(str, counts))} players"]
            if changes:
                warnings.warn(
                    f"{self.name} was trained with {', '.join(changes)}, and may play worse here.", stacklevel=3
                )

    def network_for(self, setup: Setup) -> Network:
        if setup.name != self.network.game:
            raise Unfit(
                f"{self.name} is a model for {self.network.game}, not {setup.name}. Choose that game, or another model."
            )
        return self.network

    @torch.no_grad()
    def logits(self, view: View) -> Tensor:
        self._check_fit(view._setup)
        device = self.network.scale.device
        logits = self.network(torch.from_numpy(view.observe()).to(device), fruits_used(view._setup))
        return masked(logits, torch.from_numpy(view.action_mask()).to(device))

    def act(self, view: View) -> Ints:
        return np.asarray(self.logits(view).argmax(1).cpu(), np.int64)


def load_model(path: Path, trust_pickle: bool) -> Agent:
    if path.suffix.lower() == ".py":
        raise InputError(f"{path} is a Python file. Name the class in it too, as in {path}:MyBot.")
    if path.suffix.lower() != ".zip":
        return NetworkAgent.from_file(model_file(path), str(path))
    if not trust_pickle:
        raise InputError(
            f"{path} is a Stable-Baselines3 file, and loading one can run any code. If you trust its source, "
            "pass --trust-pickle (in Python, agents.load(path, trust_pickle=True))."
        )
    from sb3_contrib import MaskablePPO

    try:
        with torch.random.fork_rng(devices=[]):  # without its seed, loading leaves the other generators alone
            return from_sb3(MaskablePPO.load(path, device="cpu", custom_objects={"seed": None}))
    except Exception as error:
        raise InputError(
            f"{path} is damaged, or is not a MaskablePPO model ({type(error).__name__}). Save it again."
        ) from error
