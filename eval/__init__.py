"""Everything that measures agents."""

from tindahan_env.eval._compare import Comparison, compare
from tindahan_env.eval._evaluate import Result, evaluate
from tindahan_env.eval._tournament import Standings, tournament

__all__ = ["Comparison", "Result", "Standings", "compare", "evaluate", "tournament"]
