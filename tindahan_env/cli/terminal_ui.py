"""A game in progress as lines printed and typed."""

import json
import re
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tindahan_env.cli.output import printable
from tindahan_env.support.errors import InputError
from tindahan_env.support.reading import plain

if TYPE_CHECKING:
    from tindahan_env.play.game_in_progress import GameInProgress

_PAUSE = 0.45  # seconds before each opponent's move, on a terminal
_COLOURS = {"B": "yellow", "D": "green", "M": "magenta", "P": "dark_orange", "R": "red"}
_HELP = """Type a move as it is listed. D7, 7d and durian 7 are the same card.
{other_moves}
  hint     rank your moves by expected margin
  undo     take back your last move
  score    the points as they stand, part by part
  log      every move of this deal
  table    show the table again
  review   after a deal: the moves that cost you most
  next     after a deal: deal again (or just press Enter)
  quit     leave; finished deals are saved already"""


class TerminalUI:
    def __init__(self, ongoing: "GameInProgress", file: Path) -> None:
        from rich.console import Console

        self._ongoing, self._file, self._console = ongoing, file, Console(soft_wrap=True)
        self._commands: dict[str, Callable[[], None]] = {
            "hint": self._hint,
            "undo": self._undo,
            "score": self._score,
            "log": lambda: self._tell(ongoing.frames, paced=False),
            "table": self._table,
            "review": self._review,
            "next": lambda: self._begin(ongoing.next_deal()),
            "help": self._help,
        }

    def run(self) -> None:
        from tindahan_env.agents.faults import BotFault

        if sys.stdin.isatty():
            with suppress(ImportError):
                import readline  # noqa: F401 (it gives `input` editing and history)
        ongoing = self._ongoing
        others = ", ".join(f"{ongoing.names[seat]} is {one.label}" for seat, one in sorted(ongoing.opponents.items()))
        self._say(f"You are in seat {ongoing.seat}; {others}. Type help for the commands.")
        self._begin(ongoing.frames)
        while (line := self._ask()).lower() not in ("quit", "q", "exit"):
            try:
                self._answer(line)
            except BotFault:
                raise
            except InputError as error:
                self._say(f"{error}\n{self._choices()}")

    def _ask(self) -> str:
        try:
            return input(f"{self._ongoing.frames[-1]['stage']}> ").strip().lstrip("\ufeff")
        except UnicodeDecodeError:
            return "\ufffd"
        except EOFError:
            print()
            return "quit"

    def _answer(self, line: str) -> None:
        word = {"h": "hint", "u": "undo", "?": "help"}.get(plain(line), plain(line))
        if word in self._commands:
            self._commands[word]()
        elif line:
            self._tell(self._ongoing.play(line))
            (self._table if self._ongoing.record is None else self._result)()
        elif self._ongoing.record is None:
            self._say(self._choices())
        else:
            self._commands["next"]()

    def _say(self, *lines: str) -> None:
        from rich.text import Text

        text = Text(printable("\n".join(lines)))
        for letter, colour in _COLOURS.items():
            text.highlight_regex(rf"\b{letter}\d+\b", f"bold {colour}")
        self._console.print(text)

    def _tell(self, frames: Sequence[dict[str, Any]], paced: bool = True) -> None:
        for frame in frames:
            if paced and frame["mover"] not in (None, self._ongoing.seat) and self._console.is_terminal:
                time.sleep(_PAUSE)
            for sentence in frame["said"]:
                self._say(f"  {sentence}")

    def _choices(self) -> str:
        if self._ongoing.record is None:
            return f"Your moves: {' '.join(self._ongoing.legal)}  (or hint, undo, help)"
        coming = "match" if self._ongoing.setup.match and self._ongoing.winners else "deal"
        return f"Press Enter for the next {coming}, or type review or quit."

    def _begin(self, frames: Sequence[dict[str, Any]]) -> None:
        self._say("", "The cards are dealt.")
        self._tell(frames)
        self._table()

    def _table(self) -> None:
        from tindahan_env.render.scene import scene_of
        from tindahan_env.render.text import board_lines

        ongoing = self._ongoing
        scene = scene_of(ongoing.deals, 0, ongoing.seat)
        board = board_lines(replace(scene, notes=[""] * len(scene.notes)), ongoing.names)  # to fit 80 columns
        seats = zip(ongoing.names, scene.hands, scene.notes, strict=True)
        lines = [
            "",
            scene.title,
            *board,
            "",
            *(f"  {name:<10}cards {len(held)}, {note}" for name, held, note in seats),
            "",
        ]
        if any(ongoing.frames[-1]["trick"]):
            moves = (f"{ongoing.names[seat]} {scene.name(move)}" for seat, move in scene.tricks[-1].moves)
            lines.append(f"This trick: {', '.join(moves)}")
        hand = " ".join(map(scene.name, scene.hands[ongoing.seat]))
        by_fruit = "  |  ".join(run[0].strip() for run in re.finditer(r"(\w)\d+ ?(\1\d+ ?)*", hand))
        self._say(*lines, f"Your hand:  {by_fruit}", self._choices())

    def _columns(self, rows: Sequence[Sequence[object]]) -> None:
        from tindahan_env.eval.reports.text import aligned

        self._say(*(f"  {line}".rstrip() for line in aligned([[str(cell) for cell in row] for row in rows])))

    def _score(self) -> None:
        ongoing = self._ongoing
        parts = ongoing.frames[-1]["parts"]
        rows: list[list[object]] = [["", *ongoing.names]]
        for name, points in zip(ongoing.setup.game.score_parts, zip(*parts, strict=True), strict=True):
            rows += [[name, *(f"{point:+d}" for point in points)]] if any(points) else []
        rows.append(["this deal" if ongoing.record else "as it stands", *map(sum, parts)])
        if ongoing.setup.match and ongoing.sheet:
            rows += [[f"deal {number}", *scores] for number, scores in enumerate(ongoing.sheet, 1)]
            rows.append(["match", *map(sum, zip(*ongoing.sheet, strict=True))])
        self._columns(rows)

    def _result(self) -> None:
        ongoing = self._ongoing
        self._say("", "The deal is over.")
        self._score()
        if ongoing.winners:
            who = " and ".join(ongoing.names[seat] for seat in ongoing.winners)
            self._say(f"{who} won the {'match' if ongoing.setup.match else 'deal'}.")
        if ongoing.unsaved:
            self._say(f"{ongoing.unsaved} Here is its record:", json.dumps(ongoing.finished().document()))
        else:
            self._say(f"Saved in {self._file}.")
        self._say(self._choices())

    def _help(self) -> None:
        typed = (words.typed for words in self._ongoing.setup.game.move_words.values() if words.typed)
        self._say(_HELP.format(other_moves=" ".join(typed)))

    def _hint(self) -> None:
        from tindahan_env.play.hints import hint

        rows = [["move", "expected margin", ""]]
        for rank, one in enumerate(hint(self._ongoing.view())):
            note = "may be as good" if rank and one["close"] else ""
            rows.append([one["move"], f"{one['value']:+.2f} +/- {one['error']:.2f}", note])
        self._columns(rows)

    def _undo(self) -> None:
        self._ongoing.undo()
        self._say("Your last move is taken back.")
        self._table()

    def _review(self) -> None:
        from tindahan_env.play.hints import verdicts

        record, frames = self._ongoing.finished(), self._ongoing.frames
        self._say("Going through your moves...")
        judged = verdicts(record, self._ongoing.seat)
        rows = [
            [frames[one["index"]]["stage"], one["move"], one["best"], f"{one['cost']:.2f} +/- {one['error']:.2f}"]
            for one in judged
            if one["marked"]
        ]
        self._say(f"Of your {len(judged)} choices, {len(rows) or 'none'} clearly cost points.")
        if rows:
            self._columns([["when", "you played", "better", "cost"], *rows])
