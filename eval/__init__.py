"""Everything that measures agents, moves and the games themselves."""

from tindahan_env.eval._advise import Advice, advise
from tindahan_env.eval._compare import Comparison, compare
from tindahan_env.eval._evaluate import Result, evaluate
from tindahan_env.eval._review import Review, review
from tindahan_env.eval._study import Study, study
from tindahan_env.eval._tournament import Standings, tournament

__all__ = [
    "Advice",
    "Comparison",
    "Result",
    "Review",
    "Standings",
    "Study",
    "advise",
    "compare",
    "evaluate",
    "review",
    "study",
    "tournament",
]
