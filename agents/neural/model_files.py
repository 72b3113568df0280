"""Model files: a network's weights as safetensors, with JSON metadata. docs/formats.md describes them."""

from collections.abc import Sequence
from pathlib import Path

from tindahan_env.agents.faults import Unfit
from tindahan_env.agents.neural.fruit_network import Network
from tindahan_env.agents.neural.tensor_files import read_tensors, write_tensors
from tindahan_env.core.games import game_named
from tindahan_env.core.setup import Setup
from tindahan_env.formats import documents
from tindahan_env.support.errors import InputError
from tindahan_env.support.types import Document
from tindahan_env.support.validation import whole_number
from tindahan_env.version import __version__

VERSION = 1
MODEL_FILE = "model.safetensors"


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
