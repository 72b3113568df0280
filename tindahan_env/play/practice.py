"""A finished deal played again from its costly moves. Nothing of it is saved, and it counts for nothing."""

from collections.abc import Sequence

from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.view import view_of
from tindahan_env.eval.statistics import Z95
from tindahan_env.formats.records import Record, dealt
from tindahan_env.play import hints
from tindahan_env.play.frames import Frame
from tindahan_env.play.game_in_progress import GameInProgress, PlayedDeal
from tindahan_env.play.opponents import Opponent
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.types import Document


class Practice(GameInProgress):
    """`verdicts` are the review's of this seat. It starts before the move at `index`, or else the first costly one."""

    def __init__(
        self,
        record: Record,
        seat: int,
        opponents: Sequence[Opponent],
        names: Sequence[str],
        verdicts: Sequence[Document],
        index: object = None,
    ) -> None:
        self.original, self.costly = record, [verdict for verdict in verdicts if verdict["marked"]]
        if not self.costly:
            raise InputError("No move in this deal clearly cost points, so there is none to try again.")
        if not (wanted := [verdict for verdict in self.costly if index in (None, verdict["index"])]):
            raise InputError(f"The review marks no move at {brief(index)}.")
        self.verdict = wanted[0]
        before = PlayedDeal(record.document()["moves"][: self.verdict["index"]])
        self._advice: dict[str, Document] | None = None  # on the position that is tried, by move
        super().__init__(record.setup, seat, opponents, 0, names, so_far=[before])

    def feedback(self) -> str | None:
        """On the move that the person has made in place of the costly one, until they make another."""
        verdict, later = self.verdict, self.frames[self.verdict["index"] + 1 :]
        made = [frame["move"] for frame in later if frame["mover"] == self.seat]
        if len(made) != 1:
            return None
        if self._advice is None:
            self._advice = {
                one["move"]: one for one in hints.hint(view_of(self._moments[verdict["index"]].deals))["moves"]
            }
        openings = {verdict["move"]: "That is the same move as before.", verdict["best"]: "That is the better move."}
        roles = {made[0]: "this try"}
        roles.setdefault(verdict["move"], "your first try")
        roles.setdefault(verdict["best"], "the review's choice")
        values = ", ".join(
            f"{self._advice[move]['value']:+z.1f} ± {Z95 * self._advice[move]['error']:.1f} for {move} ({role})"
            for move, role in roles.items()
        )
        return f"{openings.get(made[0], 'That is a third move.')} The expected margin is {values}. {verdict['why']}"

    def next_deal(self) -> list[Frame]:
        raise InputError("This is a second try at one deal, so no deal follows it.")

    def _own_places(self) -> list[int]:
        """So Undo stops at the position that is tried."""
        return [place for place in super()._own_places() if place >= self.verdict["index"]]

    def _dealt(self, number: int) -> Deals:
        return dealt([self.original])
