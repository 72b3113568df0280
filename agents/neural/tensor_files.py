"""Safetensors files with JSON metadata and a checksum: the container of models and checkpoints."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
from torch import Tensor

from tindahan_env.formats import documents
from tindahan_env.support.errors import InputError
from tindahan_env.support.files import write_atomically
from tindahan_env.support.types import Document

_KEY = "tindahan_env"


def _checksum(tensors: Mapping[str, Tensor]) -> str:
    return hashlib.sha256(b"".join(tensors[name].numpy().tobytes() for name in sorted(tensors))).hexdigest()


def write_tensors(path: Path, tensors: Mapping[str, Tensor], about: Document) -> None:
    plain = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}  # layers may be tied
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
    if any(tensor.isnan().any() for tensor in tensors.values()):  # an attention mask may hold infinities
        raise InputError(f"{path} is damaged: some of its weights are not numbers. Train it again.")
    return tensors, about
