"""Names for the types that most modules use."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Floats = NDArray[np.float64]


PathLike = str | os.PathLike[str]


Document = dict[str, Any]
