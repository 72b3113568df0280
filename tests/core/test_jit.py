"""The cache of compiled code, tried on a copy of the package."""

import os
import shutil
from functools import partial

import pytest

from helpers import ROOT, run_python
from tindahan_env.core.engine import jit

PROBE = """
import numpy as np
from tindahan_env.core.cardplay.cards import fruit_of
from tindahan_env.core.engine.jit import compile_loop
import probe
loop = compile_loop(probe.loop, "probe")
print(loop(25), sum(loop.stats.cache_hits.values()))
"""


@pytest.fixture
def copy(tmp_path):
    shutil.copytree(ROOT / "tindahan_env", tmp_path / "tindahan_env", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "probe").mkdir()
    source = "from tindahan_env.core.cardplay.cards import fruit_of\ndef loop(card):\n    return fruit_of(card)\n"
    (tmp_path / "probe" / "__init__.py").write_text(source)
    return tmp_path


def test_an_edit_to_another_file_is_noticed(copy):
    assert [run_python(PROBE, copy), run_python(PROBE, copy)] == ["2 0", "2 1"]
    cards = copy / "tindahan_env" / "core" / "cardplay" / "cards.py"
    cards.write_text(cards.read_text().replace("* 205) >> 11", "* 0) + 102"))
    assert run_python(PROBE, copy) == "102 0"


def test_it_runs_where_nothing_can_be_written(copy):
    """A file in the place of each cache folder stops even the superuser."""
    blocker = copy / "probe" / "__pycache__"
    blocker.touch()
    assert run_python(PROBE, copy, XDG_CACHE_HOME=str(blocker), HOME=str(blocker), NUMBA_CACHE_DIR="") == "2 0"


@pytest.mark.slow
def test_a_damaged_cache_is_compiled_again(copy):
    run = partial(run_python, PROBE, copy, NUMBA_CACHE_DIR="")
    run()
    for pattern, length in (("*.nbi", 0), ("*.nbc", 100)):
        (damaged,) = (copy / "probe").rglob(pattern)
        os.truncate(damaged, length)
        assert run() == "2 0"
    assert run() == "2 1"


def test_the_caches_name_includes_the_processor(monkeypatch):
    def name():
        jit._processor.cache_clear()
        return jit.compile_loop(lambda: 0, "probe").py_func.__qualname__

    with monkeypatch.context() as patch:
        patch.setattr(jit.llvm, "get_host_cpu_name", lambda: "another")
        elsewhere = name()
    assert name() != elsewhere


def test_with_compiling_turned_off_the_setting_is_named(monkeypatch):
    monkeypatch.setattr(jit.numba.config, "DISABLE_JIT", 1)
    with pytest.raises(ValueError, match=r'NUMBA_DISABLE_JIT is set.*backend="numpy"'):
        jit.compile_loop(lambda: 0, "probe")
