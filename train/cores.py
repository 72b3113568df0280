"""Give each core its own share of the rows. Torch's threads split each operation, which does little for ours."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple

from tindahan_env.agents.neural.compute import using_threads
from tindahan_env.agents.neural.model import Model
from tindahan_env.train.settings import Settings


class Cores(NamedTuple):
    map: Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]] = map
    take_shares: bool = False  # which are cut alike for any number of cores, so the results do not depend on it


@contextmanager
def cores_for(model: Model, settings: Settings) -> Iterator[Cores]:
    """A user's network may draw random numbers or keep statistics, so it runs whole, as any network does on a GPU."""
    threads = settings.threads
    if model.architecture.is_users or model.device.type != "cpu" or settings.algo == "maskable-ppo":
        with using_threads(threads):
            yield Cores()
    else:
        with using_threads(1), ThreadPoolExecutor(threads) as pool:
            yield Cores(pool.map if threads > 1 else map, take_shares=True)
