"""What each kind of result holds. These are the documents that `--json` prints, so the keys are a stored format."""

import copy
import html
from dataclasses import dataclass, field
from importlib import import_module
from typing import Generic, Literal, NotRequired, TypedDict, TypeVar

from tindahan_env.agents.entrants import Identity
from tindahan_env.core.setup import Setup
from tindahan_env.formats.documents import SetupDocument, write_setup
from tindahan_env.support.types import Document
from tindahan_env.version import __version__

VERSION = 1


class Header(SetupDocument):
    version: int
    kind: str
    package: str
    seed: int


class RunHeader(Header):
    """All that it takes to repeat a run."""

    match: bool
    agents: list[Identity]


class ArenaHeader(RunHeader):
    deals: int
    seconds_per_move: dict[str, float]  # by label
    style: dict[str, dict[str, float]]  # by label: how often it does each thing in a deal
    notes: list[str]  # on what could mislead, such as intervals that are only rough


class Margin(TypedDict):
    margin: float
    ci95: list[float]


class Part(Margin):
    earned: NotRequired[Margin]  # a bonus has these two, which sum to it
    conceded: NotRequired[Margin]


class MarginByPart(Margin):
    parts: dict[str, Part]


class MarginAndWins(MarginByPart):
    win_rate: float
    win_rate_ci95: list[float]


class Training(TypedDict):
    steps: int
    seconds: float
    init: str
    failed_to_learn: bool


class Response(Margin):
    """How one of `exploit`'s responses did on the deals that chose among them."""

    deals: int


class EvalResult(ArenaHeader, MarginAndWins):
    pass


class ExploitResult(EvalResult):
    chosen: str
    responses: dict[str, Response]
    training: Training


class ExactResult(RunHeader):
    nodes: int
    margins: list[float]  # by seat, when all seats play as the agent does
    best_responses: list[float]  # by seat
    nash_conv: float


class AcrossSeeds(TypedDict):
    margin: NotRequired[float]  # it has the one of these two that is the experiment's metric
    nash_conv: NotRequired[float]
    ci95: list[float] | None  # None for a single seed


class CurvePoint(AcrossSeeds):
    steps: int


class ArmResult(AcrossSeeds):
    by_seed: list[float]
    difference: AcrossSeeds | None  # from the first arm
    curve: list[CurvePoint]
    seconds: float  # for a run


class ExperimentResult(TypedDict):
    version: int
    kind: str
    package: str
    game: str
    players: list[int]
    rules: Document
    match: bool
    seeds: list[int]
    steps: int
    against: str
    deals: int
    metric: str
    settings: dict[str, Document]  # by arm: those in which the arms differ
    arms: dict[str, ArmResult]


class SequentialTrace(TypedDict):
    min_margin: float
    alpha: float
    beta: float
    min_deals: int
    max_deals: int
    no_worse: bool
    by: str
    bounds: list[float]
    evidence: list[list[float]]  # the deals played and the log likelihood ratio, at each look


class CompareResult(ArenaHeader, MarginByPart):
    verdict: str
    win_gain: float
    win_gain_ci95: list[float]
    new: MarginAndWins
    old: MarginAndWins
    test: SequentialTrace


class TuneResult(ArenaHeader):
    best: Document
    agent: str  # its name with the best settings
    gain: float
    ci95: list[float]
    parts: dict[str, Part]
    new: MarginAndWins
    old: MarginAndWins
    params: list[Document]
    generations: int
    candidates: int


class PanelRow(SetupDocument, MarginAndWins):
    opponent: str


class BenchmarkResult(TypedDict):
    version: int
    kind: str
    package: str
    panel: int
    game: str
    deals: int
    agents: list[Identity]
    notes: list[str]
    rows: list[PanelRow]


class Rating(TypedDict):
    agent: str
    rating: float
    ci95: list[float]
    forfeits: int
    retired: bool


class Pair(MarginAndWins):
    agent: str
    opponent: str


class Lead(Margin):
    """Half of the agent's margin at a table of the opponent, less half of the opponent's at a table of the agent."""

    agent: str
    opponent: str


class Fault(TypedDict):
    agent: str
    deal: int
    fault: str
    position: Document
    stderr: str


class TournamentResult(ArenaHeader):
    max_restarts: int
    ratings: list[Rating]  # best first, and the retired last
    head_to_head: list[str]  # the labels, best first, without the retired
    leads: list[Lead]  # of each of those over each that comes after it
    retired: list[str]
    absent: dict[str, str]  # by label: why an entrant could not play
    pairs: list[Pair]
    faults: list[Fault]


class AdvisedMove(TypedDict):
    move: str
    value: float
    error: float
    cost: float
    cost_error: float
    close: bool  # the search could not tell it from the best
    parts: dict[str, float]  # they sum to `value`
    win: NotRequired[float]  # these three are there in a match
    win_error: NotRequired[float]
    win_cost_error: NotRequired[float]


class AdviceResult(Header):
    seat: int
    trump: str | None
    judge: str
    worlds: int
    quick: bool
    moves: list[AdvisedMove]  # best first
    why: str
    why_not: dict[str, str]  # by move
    opponents: list[dict[str, float]]  # by seat: the chance that it plays like each agent
    totals: NotRequired[list[int]]  # these two are there in a match
    deal: NotRequired[int]
    unseen: dict[str, list[float]]


class JudgedMove(TypedDict):
    index: int
    seat: int
    move: str
    best: str
    cost: float
    error: float
    marked: bool
    why: str  # empty unless it is marked
    kind: str
    lost: float  # against the judge's own move, so it may be negative
    lost_error: float
    win_cost: NotRequired[float]  # of a marked move in a match: the chance of winning that it gave up


class ReviewedDeal(SetupDocument):
    line: int
    seats: list[int]  # those that were judged
    agents: list[str]  # the label of every seat
    scores: list[int] | None  # None if the deal is not over
    moves: list[JudgedMove]


class ErrorRate(TypedDict):
    lost: float  # points a deal
    ci95: list[float]
    deals: int
    distinct_deals: int  # with only one, `ci95` is of the loss in that deal
    by_kind: dict[str, float]  # they sum to `lost`


class ReviewResult(TypedDict):
    version: int
    kind: str
    package: str
    judge: str
    seed: int
    seat: int | None
    worlds: int
    quick: bool
    summary: dict[str, ErrorRate]  # by label
    levels: dict[str, float]  # the points a deal that each level loses; empty unless they were measured for this table
    deals: list[ReviewedDeal]


Method = Literal["branches", "dealt", "observed"]
Unit = Literal["points", "count", "share"]


class ChartRow(TypedDict):
    group: str
    series: str
    value: float
    low: float
    high: float
    cases: int
    deals: int


class ChartResult(TypedDict):
    name: str
    title: str
    axis: str
    method: Method
    unit: Unit
    versus: float | None
    rows: list[ChartRow]


class StudyResult(RunHeader):
    study: str
    question: str
    deals: int
    fewest_deals: int
    trained_under: dict[str, bool | None]
    adapted: bool  # the second of `agents` played under `rules`, and the first under the usual ones
    charts: list[ChartResult]


def header_of(kind: str, setup: Setup, seed: int) -> Header:
    return {"version": VERSION, "kind": kind, "package": __version__, **write_setup(setup), "seed": seed}


ResultT = TypeVar("ResultT")


@dataclass(frozen=True, eq=False)
class Reported(Generic[ResultT]):
    """The base of the result objects that users get."""

    _document: ResultT = field(repr=False)

    def to_dict(self) -> ResultT:
        """Everything, as `--json` prints it."""
        return copy.deepcopy(self._document)

    def to_html(self) -> str:
        """One page that needs nothing else."""
        return str(import_module("tindahan_env.eval.reports.kinds").as_html(self._document))  # it imports this module

    def _repr_html_(self) -> str:
        """A notebook shows the page in a frame, which keeps its style apart."""
        style = "width: 100%; height: 36rem; border: 0; resize: vertical"
        return f'<iframe sandbox title="report" style="{style}" srcdoc="{html.escape(self.to_html())}"></iframe>'
