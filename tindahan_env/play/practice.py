"""A finished deal played again from its costly moves. Nothing of it is saved, and it counts for nothing."""

from collections.abc import Sequence

from tindahan_env.core.runtime.deals import Deals
from tindahan_env.formats.records import Record, dealt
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
        self.verdict = self.costly[0] if index is None else self._verdict_at(index)
        super().__init__(record.setup, seat, opponents, 0, names, so_far=[self._up_to(self.verdict)])

    def back_to(self, index: object) -> None:
        """Go to just before another of the costly moves, or the same one."""
        verdict = self._verdict_at(index)
        self._begin(self._dealt(0), self._up_to(verdict))
        self.verdict, self.records = verdict, []

    def feedback(self) -> str | None:
        """On the move that the person has made in place of the costly one, until they make another."""
        verdict, later = self.verdict, self.frames[self.verdict["index"] + 1 :]
        made = [frame["move"] for frame in later if frame["mover"] == self.seat]
        if len(made) != 1:
            return None
        openings = {verdict["move"]: "That is the same move as before.", verdict["best"]: "That is the better move."}
        return f"{openings.get(made[0], 'The review has a different move.')} {verdict['why']}"

    def next_deal(self) -> list[Frame]:
        raise InputError("This is a second try at one deal, so no deal follows it.")

    def _dealt(self, number: int) -> Deals:
        return dealt([self.original])

    def _up_to(self, verdict: Document) -> PlayedDeal:
        return PlayedDeal(self.original.moves[: verdict["index"]])

    def _verdict_at(self, index: object) -> Document:
        for verdict in self.costly:
            if verdict["index"] == index:
                return verdict
        raise InputError(f"The review marks no move at {brief(index)}.")
