"""Counter-based random numbers: each is a hash of what it is for, so the order of play cannot change it."""

import hashlib

import numpy as np

from tindahan_env.core.engine.primitives import Int, rule


def stream(seed: int, purpose: str) -> int:
    """A key for one use of a seed. It tells nothing about the seed's keys for other uses."""
    digest = hashlib.blake2b(f"{purpose}:{seed}".encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little") >> 2


@rule
def derive(key: Int, index: Int) -> Int:
    """Entry `index` of the SplitMix64 sequence that starts at `key`."""
    bits = np.uint64(key) + np.multiply(np.uint64(index + 1), np.uint64(0x9E3779B97F4A7C15))  # wraps silently
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits ^ (bits >> np.uint64(31)))


@rule
def low_53(key: Int) -> Int:
    """As many bits of a key as a float, and so any JSON reader, holds exactly."""
    return key & ((1 << 53) - 1)


@rule
def uniform(key: Int) -> float:
    """A number from 0 up to 1, which it never reaches."""
    return float(low_53(key) / 2.0**53)


@rule
def below(key: Int, count: Int) -> Int:
    """A uniform choice among `count` things, up to 1,024."""
    return (low_53(key) * count) >> 53
