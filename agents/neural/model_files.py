"""Model files: a network's weights as safetensors, with JSON metadata. docs/formats.md describes them."""

from pathlib import Path

from tindahan_env.agents.faults import Unfit
from tindahan_env.agents.neural.contract import CRITIC_UNITS
from tindahan_env.agents.neural.model import NETWORKS, Architecture, Model
from tindahan_env.agents.neural.tensor_files import read_tensors, write_tensors
from tindahan_env.core.games import game_named
from tindahan_env.core.setup import Setup
from tindahan_env.formats import documents
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.types import Document
from tindahan_env.support.validation import one_of
from tindahan_env.version import __version__

VERSION = 1
MODEL_FILE = "model.safetensors"


def save_model(path: Path, model: Model, training: Document) -> None:
    setups = model.trained_on
    about = {
        "kind": "model",
        "version": VERSION,
        "package": __version__,
        **documents.write_setup(setups[0]),
        "players": [setup.players for setup in setups],
        "match": setups[0].match,
        "observation_version": setups[0].game.layout.version,
        "network": {"type": model.architecture.type, **model.architecture.options},
        "training": training,
    }
    write_tensors(path, model.network.state_dict(), about)


def model_file(path: Path) -> Path:
    if not path.is_dir():
        return path
    if not (path / MODEL_FILE).is_file():
        raise InputError(f"{path} holds no {MODEL_FILE}. Give a model file, or a folder that `tindahan train` wrote.")
    return path / MODEL_FILE


def read_model(path: Path) -> Model:
    tensors, about = read_tensors(path, "model", VERSION)
    try:
        game, options = game_named(about["game"]), dict(about["network"])
        if about["observation_version"] != game.layout.version:
            raise Unfit(
                f"{path} was trained on {game.name} observations of version {about['observation_version']}, and this "
                f"release has version {game.layout.version}. Upgrade tindahan-env."
            )
        setups = [Setup.checked(game.name, players, about["rules"], about["match"]) for players in about["players"]]
        if (kind := options.pop("type")) not in NETWORKS:
            raise Unfit(f"{path} has a network of type {brief(kind)}, which this release lacks. Upgrade tindahan-env.")
        model = Model(game.name, Architecture(kind, options))
        model.network.load_state_dict(tensors)
        model.trained_on, model.algo = tuple(setups), about["training"].get("algo", "")
        model.reward = one_of("reward", about["training"].get("reward", model.reward), CRITIC_UNITS)
    except Unfit:
        raise
    except (AttributeError, KeyError, TypeError, RuntimeError, ValueError):
        raise InputError(
            f"{path} is damaged: its weights and its description disagree. Copy or train it again."
        ) from None
    return model
