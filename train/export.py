"""A network as one ONNX file, for play without Python. docs/export.md describes it."""

import io
import json
import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import Any

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or onnxruntime reports its use to its makers

import numpy as np
import onnx
import onnxruntime
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from tindahan_env.agents.loading import load, load_neural_agent
from tindahan_env.agents.names import BuiltInName, ClassName, ProgramName, parse_name
from tindahan_env.agents.neural.agent import NetworkAgent
from tindahan_env.agents.neural.compute import masked
from tindahan_env.agents.neural.model import Inputs, Model
from tindahan_env.agents.protocols import Agent, NeuralAgent, caution, check_fit
from tindahan_env.core.cardplay.game import Rules
from tindahan_env.core.games import game_named
from tindahan_env.core.rows import deals_of
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.core.view import View, view_of
from tindahan_env.formats.documents import write_setup
from tindahan_env.formats.outputs import ONNX, check_outputs
from tindahan_env.support import defaults
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.files import write_atomically
from tindahan_env.support.reading import read_path
from tindahan_env.support.types import Document, Floats, Ints
from tindahan_env.version import __version__

VERSION = 1
_OPSET = 18
_IR_VERSION = 8  # the oldest with that opset; older runtimes, such as onnxruntime 1.17, refuse the exporter's 10
_CHECKED_DEALS = 64
_ROUNDING = 1e-3  # how far two runtimes' logits, or chances, may differ
_LEAST_DRAW = 2.0**-24


class _Player(nn.Module):
    """Inputs are float32 because some game engines' runtimes have no smaller types."""

    def __init__(self, model: Model, setup: Setup) -> None:
        super().__init__()
        self.network, self._model, self._setup = model.network, model, setup

    def forward(self, observation: Tensor, mask: Tensor, history: Tensor | None = None) -> tuple[Tensor, Tensor]:
        inputs = Inputs.observing(observation, self._setup, history)
        logits = masked(self._model.forward(inputs, self._setup)[0], mask > 0)
        return logits.argmax(1), logits


class _Sampler(nn.Module):
    """Takes the first move at which the running sum of the chances reaches `random`, so never an illegal one."""

    def __init__(self, player: _Player, temperature: float) -> None:
        super().__init__()
        self.player, self._temperature = player, temperature

    def forward(
        self, observation: Tensor, mask: Tensor, random: Tensor, history: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        _, logits = self.player(observation, mask, history)
        chances = (logits / self._temperature).softmax(1)
        sums = chances.cumsum(1) * (mask > 0)
        draws = torch.where(random > _LEAST_DRAW, random, _LEAST_DRAW).clamp(max=1)  # also for a NaN
        return (sums >= draws[:, None] * sums.amax(1, keepdim=True)).float().argmax(1), logits


def _loaded(name: str, target: Path) -> NeuralAgent:
    if name.lower().endswith(".zip") or isinstance(parse_name(name), ProgramName | ClassName):
        raise InputError(f"{name} is not one of our networks. Name a model, a run folder or pretrained.")
    agent = load_neural_agent(name)
    check_outputs([(target, ONNX)], agent.files)
    return agent


def _setup_for(agent: NeuralAgent, game: str | None, players: int | None, rules: Rules) -> Setup:
    """What the flags leave open is as the model was trained."""
    trained = agent.model.trained_on if isinstance(agent, NetworkAgent) else ()
    trained = trained or (Setup.checked(defaults.GAME if game is None else game, defaults.PLAYERS),)
    counts = [setup.players for setup in trained]
    if players is None and len(counts) > 1:
        raise InputError(
            f"{agent.name} plays with {' or '.join(map(str, counts))} players, and a file is for one count. "
            "Choose it with --players."
        )
    if game is not None and game_named(game).name != trained[0].name:
        check_fit(agent, Setup.checked(game, defaults.PLAYERS))  # refuses it by name
    return Setup.checked(trained[0].name, counts[0] if players is None else players, {**trained[0].rules, **rules})


def _views(agent: Agent, setup: Setup) -> Iterator[View]:
    """Every position of some deals: half played by the agent, and half at random to reach the odd ones."""
    deals, random = Deals.dealt(setup, 0, np.arange(_CHECKED_DEALS)), load("random-v1")
    while len(rows := deals.live()):
        view = view_of(deals, rows)
        yield view
        deals.advance(rows, np.where(rows % 2, random.act(view), agent.act(view)))


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter talks about torch's own insides."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):
            yield
    finally:
        logging.disable(before)


def _inputs(own: NetworkAgent, view: View) -> dict[str, NDArray[np.float32]]:
    model = own.model
    observations, history, _ = model.inputs(deals_of(view), np.arange(len(view)))
    arrays: dict[str, NDArray[Any]] = {"observation": observations.numpy(), "mask": view.action_mask()}
    arrays |= {"random": view.keys % 1001 / 1000} if own.temperature else {}  # from 0 to 1, with both ends
    arrays |= {"history": history.numpy()} if model.uses_history else {}
    return {name: array.astype(np.float32) for name, array in arrays.items()}


def _as_onnx(own: NetworkAgent, view: View, about: Document) -> bytes:
    inputs, rows, player = _inputs(own, view), torch.export.Dim("batch"), _Player(own.model, deals_of(view).setup)
    try:
        with _quietly():
            program = torch.onnx.export(
                (_Sampler(player, own.temperature) if own.temperature else player).eval(),
                tuple(map(torch.from_numpy, inputs.values())),
                input_names=list(inputs),
                output_names=["move", "logits"],
                dynamic_shapes=[{0: rows}] * len(inputs),
                opset_version=_OPSET,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise InputError(
            f"torch cannot export {own.name}: {brief(cause, 200)}. Its forward must use torch operations alone, and "
            "no branch, loop or shape in it may depend on the values in a tensor or on the number of rows."
        ) from error
    assert program is not None
    proto = program.model_proto
    proto.ir_version, graph = _IR_VERSION, proto.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        part.ClearField("metadata_props")  # stack traces, with the paths of this machine
    onnx.helper.set_model_props(proto, {key: v if isinstance(v, str) else json.dumps(v) for key, v in about.items()})
    onnx.checker.check_model(proto)
    content: bytes = proto.SerializeToString()
    return content


def _misses(own: NetworkAgent, view: View, moves: Ints, draws: NDArray[np.float32] | None) -> Floats:
    """How far each move is from being the one to make: in its logit, or else in the draw that would pick it."""
    rows = np.arange(len(view))
    if draws is None:
        logits = own.logits(view).numpy()
        regrets: Floats = logits.max(axis=1) - logits[rows, moves]
        return regrets
    chances = own.policy(view)
    ends = chances.cumsum(axis=1)[rows, moves]
    outside = np.maximum(ends - chances[rows, moves] - draws, draws - ends)
    return np.where(view.action_mask()[rows, moves], np.where(outside > 1e-9, outside, 0), np.inf)


def _same_moves(content: bytes, own: NetworkAgent, views: list[View]) -> int:
    """How many moves onnxruntime picks alike. Any other must be a tie to within rounding."""
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(content, settings, providers=["CPUExecutionProvider"])
    same = 0
    for view in views:
        moves, logits = session.run(None, inputs := _inputs(own, view))
        misses = _misses(own, view, moves, inputs.get("random"))
        if not np.allclose(logits, own.logits(view).numpy(), _ROUNDING, _ROUNDING) or misses.max() > _ROUNDING:
            raise InputError(
                f"Under onnxruntime {onnxruntime.__version__} the network plays differently, so nothing was written. "
                "Upgrade onnxruntime, onnxscript and torch."
            )
        same += int((misses == 0).sum())
    return same


def export(name: str, target: Path, game: str | None, players: int | None, rules: Rules) -> Document:
    """Write the named network to `target`. Returns the file's metadata, and the result of the check."""
    agent = _loaded(name, target)
    setup = _setup_for(agent, game, players, rules)
    check_fit(agent, setup)
    if note := caution(agent, name, setup):
        warnings.warn(note, stacklevel=2)
    own = NetworkAgent(agent.model_for(setup), name, temperature=agent.temperature_for(setup))
    views = list(_views(own, setup))
    about = {
        "version": VERSION,
        "kind": "sampler" if own.temperature else "export",
        "package": __version__,
        "model": agent.name if isinstance(parse_name(name), BuiltInName) else read_path("model", name).resolve().name,
        **write_setup(setup),
        "observation_version": setup.game.layout.version,
        "moves": setup.game.move_names,
        **({"temperature": own.temperature} if own.temperature else {}),
    }
    content = _as_onnx(own, views[0], about)
    views.append(views[0][[0]])  # a game asks for one move at a time
    same = _same_moves(content, own, views)
    write_atomically(target, content)
    return about | {"bytes": len(content), "positions": sum(map(len, views)), "same_moves": same}
