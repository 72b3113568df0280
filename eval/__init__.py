"""Everything that measures agents, moves and the games themselves."""

from tindahan_env.eval.analysis.advice import Advice, advise
from tindahan_env.eval.analysis.reviews import Review, review
from tindahan_env.eval.arena.comparison import Comparison, compare
from tindahan_env.eval.arena.evaluation import Result, evaluate
from tindahan_env.eval.arena.panel import Benchmark, benchmark
from tindahan_env.eval.arena.tournaments import Standings, tournament
from tindahan_env.eval.exact.exploitability import Exploitability, exploitability
from tindahan_env.eval.studies.running import Study, study
from tindahan_env.eval.tuning.running import Tuning, tune

__all__ = [
    "Advice",
    "Benchmark",
    "Comparison",
    "Exploitability",
    "Result",
    "Review",
    "Standings",
    "Study",
    "Tuning",
    "advise",
    "benchmark",
    "compare",
    "evaluate",
    "exploitability",
    "review",
    "study",
    "tournament",
    "tune",
]
