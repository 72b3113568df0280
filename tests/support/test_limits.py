"""The manual's table of limits, and the refusals behind it."""

import json
import sys

import pytest

from helpers import ROOT, run_python
from tindahan_env.support import limits

# Each goes far past a limit. The process may use 4 GB more than its imports take.
CAPPED = """
import contextlib, io, json, resource, sys
import gymnasium
from tindahan_env import Batch, cli, make_sb3_vec_env
import tindahan_env.eval, tindahan_env.train.exploit

view = Batch(size=4).view()
room = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + (4 << 30)
resource.setrlimit(resource.RLIMIT_AS, (room, room))

def refusal(call):
    try:
        with contextlib.redirect_stderr(io.StringIO()) as errors:
            sys.argv[1:] = call.split()[1:]
            cli.main() if call.startswith("tindahan ") else eval(call)
    except ValueError as error:
        return str(error)
    except SystemExit as leaving:
        return leaving.code == 2 and errors.getvalue()

print(json.dumps([refusal(call) for call in CALLS]))
"""
PAST = {
    "Batch(size=10**12)": limits.ROWS,
    "Batch(threads=10**6)": limits.THREADS,
    "view.sample_worlds(2**62, 0)": limits.ROWS // 4,
    "make_sb3_vec_env(10**12)": limits.ROWS,
    "gymnasium.make_vec('tindahan_env/Bastos-v0', 10**12)": limits.ROWS,
    "tindahan eval greedy random --deals 1e12": limits.DEALS,
    "tindahan tournament heuristic greedy --deals 1e12": limits.DEALS,
    "tindahan study seats --deals 1e12": limits.DEALS,
    "tindahan exploit greedy --deals 1e12": limits.DEALS,
    "tindahan eval greedy random --workers 1e6": limits.WORKERS,
    "tindahan eval montecarlo:worlds=1e9 random": limits.WORLDS,
    "tindahan eval search:worlds=1e9 random": limits.WORLDS,
    "tindahan train --out run --width 1e6": limits.WIDTH,
    "tindahan train --out run --depth 1e6": limits.DEPTH,
    "tindahan train --out run --deals 1e9": limits.TRAINING_DEALS,
    "tindahan train --out run --config /dev/zero": limits.FILE_BYTES,
    "tindahan advise /dev/zero": limits.FILE_BYTES,
    "tindahan replay /dev/zero": limits.FILE_BYTES,
}


def test_the_manuals_table_has_every_limit():
    rows = [line.split("|") for line in (ROOT / "docs" / "limits.md").read_text().splitlines() if line.startswith("| ")]
    stated = {row[2].strip() for row in rows[1:]}
    assert stated == {f"{value:,}" for name, value in vars(limits).items() if name.isupper()}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is Linux's")
def test_past_a_limit_the_refusal_names_it_and_needs_no_memory(tmp_path):
    refusals = json.loads(run_python(f"CALLS = {list(PAST)}\n{CAPPED}", tmp_path))
    wrong = {
        call: text for (call, most), text in zip(PAST.items(), refusals, strict=True) if f"{most:,}" not in str(text)
    }
    assert (wrong, [*tmp_path.iterdir()]) == ({}, [])
