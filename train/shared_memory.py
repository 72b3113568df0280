"""Pickles between two processes that train one model. Their arrays lie in a file that both have mapped."""

import io
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from tindahan_env.agents.neural.model import Model

SHARED_BYTES = 32 << 20  # an array that does not fit stays in the pickle
_ALIGNMENT = 64


class SharedMemory:
    """A message overwrites the arrays of the one before. Each end has the model, so only its weights travel."""

    def __init__(self, file: Path, model: Model) -> None:
        self._bytes = np.memmap(file, np.uint8).data
        weights = [*model.network.parameters()]

        class Pickler(pickle.Pickler):
            def reducer_override(self, thing: Any) -> Any:
                """Torch's own way is slow."""
                return (torch.from_numpy, (thing.detach().numpy(),)) if isinstance(thing, Tensor) else NotImplemented

            def persistent_id(self, thing: Any) -> Any:
                return np.concatenate([one.data.numpy() for one in weights], None) if thing is model else None

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, values: Any) -> Model:
                for weight in (one.data.numpy().ravel() for one in weights):
                    weight[:], values = values[: len(weight)], values[len(weight) :]
                return model

        self._pickler, self._unpickler = Pickler, Unpickler

    def dumps(self, message: object) -> bytes:
        spans, file = list[slice](), io.BytesIO()

        def stays_in_pickle(buffer: pickle.PickleBuffer) -> bool:
            start = -(-spans[-1].stop // _ALIGNMENT) * _ALIGNMENT if spans else 0
            if (stop := start + len(raw := buffer.raw())) > len(self._bytes):
                return True
            spans.append(slice(start, stop))
            self._bytes[start:stop] = raw
            return False

        self._pickler(file, 5, buffer_callback=stays_in_pickle).dump(message)
        return pickle.dumps((file.getvalue(), spans))

    def loads(self, data: bytes) -> Any:
        data, spans = pickle.loads(data)
        return self._unpickler(io.BytesIO(data), buffers=[self._bytes[span] for span in spans]).load()
