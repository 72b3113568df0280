"""Model files: a network's weights as safetensors, with JSON metadata. docs/formats.md describes them."""

from pathlib import Path

import msgspec
from torch import Tensor

from tindahan_env.agents.neural.contract import CRITIC_UNITS
from tindahan_env.agents.neural.layers import check_size, fewest_weights
from tindahan_env.agents.neural.model import NETWORKS, Architecture, Model
from tindahan_env.agents.neural.tensor_files import read_tensors, write_tensors
from tindahan_env.agents.neural.user_classes import CODE_FOLDER, as_trained
from tindahan_env.agents.protocols import Unfit
from tindahan_env.core.games import game_named
from tindahan_env.core.setup import Setup
from tindahan_env.formats import documents
from tindahan_env.support import defaults
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.trust import Untrusted, require_trust
from tindahan_env.support.types import Document
from tindahan_env.support.validation import one_of
from tindahan_env.version import __version__

VERSION = 2
MODEL_FILE = "model.safetensors"
_USERS = "class"  # the type of a network that is a user's own


def _described(model: Model) -> Document:
    kind, options = model.architecture
    if model.architecture.is_users:
        return {"type": _USERS, "name": kind, "options": options, "sha256": model.code}
    return {"type": kind, **options}


def save_model(path: Path, model: Model, training: Document) -> None:
    setups, reward = model.trained_on, {} if model.reward == defaults.REWARD else {"reward": model.reward}
    about = {
        "kind": "model",
        "version": VERSION,
        "package": __version__,
        **documents.write_setup(setups[0]),
        "players": [setup.players for setup in setups],
        "match": setups[0].match,
        "rule_ranges": model.rule_ranges,
        "learnt_deals": model.learnt_deals,
        "observation_version": setups[0].game.layout.version,
        "network": _described(model),
        "training": {"algo": model.algo, **reward, **training},
    }
    write_tensors(path, model.network.state_dict(), about)


def model_file(path: Path) -> Path:
    if not path.is_dir():
        return path
    if not (path / MODEL_FILE).is_file():
        raise InputError(f"{path} holds no {MODEL_FILE}. Give a model file, or a folder that `tindahan train` wrote.")
    return path / MODEL_FILE


def read_weights(path: Path) -> dict[str, Tensor]:
    return read_tensors(path, "model", VERSION)[0]


def _users_model(path: Path, game: str, network: Document, tensors: dict[str, Tensor]) -> Model:
    name, options = str(network["name"]), dict(network["options"])
    require_trust("code", f"{path} needs the class {brief(name, 200)}, and importing that runs its code.")
    folders = path.parent / CODE_FOLDER, path.parent.parent / CODE_FOLDER, path.parent, Path()  # a snapshot is deeper
    try:
        model = Model(game, Architecture(as_trained(name, network.get("sha256"), folders), options))
        model.network.load_state_dict(tensors)
    except InputError as error:
        raise Unfit(f"{path} needs its network's class, where it was or beside it. {error}") from error
    except RuntimeError:
        raise Unfit(f"The weights in {path} do not fit {name}. Put the class back as it was in training.") from None
    return model


def _our_model(path: Path, game: str, network: Document, tensors: dict[str, Tensor]) -> Model:
    if (kind := network.pop("type")) not in NETWORKS:
        raise Unfit(f"{path} has a network of type {brief(kind)}, which this release lacks. Upgrade tindahan-env.")
    check_size(network["width"], network["depth"])
    if fewest_weights(network["width"], network["depth"]) > sum(map(Tensor.numel, tensors.values())):
        raise ValueError  # before a small file can make us build a huge network
    model = Model(game, Architecture(kind, network))
    model.network.load_state_dict(tensors)
    return model


def read_model(path: Path) -> Model:
    tensors, about = read_tensors(path, "model", VERSION)
    try:
        game, network = game_named(about["game"]), dict(about["network"])
        if about["observation_version"] != game.layout.version:
            raise Unfit(
                f"{path} was trained on {game.name} observations of version {about['observation_version']}, and this "
                f"release has version {game.layout.version}. Upgrade tindahan-env."
            )
        setups = [Setup.checked(game.name, players, about["rules"], about["match"]) for players in about["players"]]
        model = (_users_model if network["type"] == _USERS else _our_model)(path, game.name, network, tensors)
        model.trained_on, model.algo = tuple(setups), about["training"].get("algo", "")
        model.rule_ranges = {
            option.name: tuple(map(option.checked, ends))
            for option in game.options
            if (ends := about.get("rule_ranges", {}).get(option.name))
        }
        model.learnt_deals = msgspec.convert(about.get("learnt_deals", []), list[list[int]])
        model.reward = one_of("reward", about["training"].get("reward", model.reward), CRITIC_UNITS)
    except (Unfit, Untrusted):
        raise
    except (AttributeError, KeyError, TypeError, RuntimeError, ValueError):
        raise InputError(
            f"{path} is damaged: its weights and its description disagree. Copy or train it again."
        ) from None
    if not all(weight.isfinite().all() for weight in model.network.parameters()):
        raise InputError(f"{path} is damaged: some of its weights are infinite. Train it again.")
    return model
