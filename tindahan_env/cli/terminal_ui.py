"""A game in progress as lines printed and typed."""

import json
import re
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from rich.console import Console
from rich.text import Text

from tindahan_env.agents.external.faults import BotFault
from tindahan_env.cli.output import printable
from tindahan_env.eval.reports.text import aligned
from tindahan_env.eval.statistics import Z95
from tindahan_env.play import hints
from tindahan_env.play.frames import Frame
from tindahan_env.play.game_in_progress import GameInProgress
from tindahan_env.play.kept_game import KeptGame
from tindahan_env.play.practice import Practice
from tindahan_env.play.saved_games import SavedGames
from tindahan_env.render.scene import scene_of
from tindahan_env.render.text import board_lines
from tindahan_env.support.errors import InputError
from tindahan_env.support.reading import plain
from tindahan_env.support.validation import whole_number

Outcome = TypeVar("Outcome")

_PAUSE = 0.45  # seconds before each opponent's move, on a terminal
_COLOURS = {"B": "yellow", "D": "green", "M": "magenta", "P": "dark_orange", "R": "red"}
_HELP = """Type a move as it is listed. D7, 7d and durian 7 are the same card.
{other_moves}
  hint     rank your moves, and say why the first is best
  undo     take back your last move
  score    the points as they stand, part by part
  log      every move of this deal
  table    show the table again
  review   after a deal: the moves that cost you most
  again    after a deal: play it again from before each of those moves
  next     after a deal: deal again (or just press Enter)
  games    list your other unfinished games
  resume   go on with the first of them, or type resume 2 for the second
  quit     leave; every move is saved already"""


class TerminalUI:
    def __init__(self, game: KeptGame, saved_games: SavedGames, resumed: Callable[[str], KeptGame]) -> None:
        """`resumed` sets up the saved game of a name."""
        self._game, self._saved_games, self._resumed = game, saved_games, resumed
        self._practice: Practice | None = None  # while it lasts, it takes the place of the game
        self._console = Console(soft_wrap=True)
        self._commands: dict[str, Callable[[], None]] = {
            "hint": self._hint,
            "undo": self._undo,
            "score": self._score,
            "log": lambda: self._tell(self._ongoing.frames, paced=False),
            "table": self._table,
            "review": self._review,
            "again": self._again,
            "next": self._next,
            "games": self._games,
            "help": self._help,
        }

    @property
    def _ongoing(self) -> GameInProgress:
        return self._practice or self._game.ongoing

    def run(self) -> None:
        if sys.stdin.isatty():
            with suppress(ImportError):
                import readline  # noqa: F401 (it gives `input` editing and history)
        self._sit_down()
        if others := self._other_games():
            self._say(f"Type resume to go on with an unfinished game: {next(iter(others.values()))}")
        while (line := self._ask()).lower() not in ("quit", "q", "exit"):
            try:
                self._answer(line)
            except BotFault:
                raise
            except InputError as error:
                self._say(f"{error}\n{self._choices()}")
        if self._get_up() and self._game.is_on_disk:
            self._say("Your game is saved. Go on with it by adding --resume to the command.")

    def _sit_down(self) -> None:
        ongoing = self._ongoing
        others = ", ".join(f"{ongoing.names[seat]} is {one.label}" for seat, one in sorted(ongoing.opponents.items()))
        self._say(f"You are in seat {ongoing.seat}; {others}. Type help for the commands.")
        self._begin(ongoing.frames, paced=not self._game.turn)

    def _get_up(self) -> bool:
        """Gives whether the game is kept."""
        self._game.catch_up()
        if not self._game.is_worth_keeping:
            self._saved_games.remove(self._game.name)
        return self._game.is_worth_keeping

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
        if self._game.catch_up() and not self._practice:
            self._say("This game has moved on in another window, so nothing was done. This is how it stands now.")
            self._show()
        elif word in self._commands:
            self._commands[word]()
        elif word.startswith("resume"):
            self._resume(word.removeprefix("resume") or 1)
        elif line:
            move = re.sub(r"^marker( to\b)?", "trump", word) if word.startswith("marker") else line
            self._tell(self._change(lambda ongoing: ongoing.play(move)))
            self._show()
            if self._practice and (feedback := self._practice.feedback()):
                self._say(feedback, "Play on, or type again for the next costly move, or next to go back to your game.")
        elif self._ongoing.record is None:
            self._say(self._choices())
        else:
            self._commands["next"]()

    def _change(self, step: Callable[[GameInProgress], Outcome]) -> Outcome:
        if self._practice:
            return step(self._practice)
        before, outcome = self._game.unsaved, self._game.change(step)
        if self._game.unsaved not in (None, before) and self._ongoing.record is None:
            self._say(str(self._game.unsaved))
        return outcome

    def _say(self, *lines: str) -> None:
        text = Text(printable("\n".join(lines)))
        for letter, colour in _COLOURS.items():
            text.highlight_regex(rf"\b{letter}\d+\b", f"bold {colour}")
        self._console.print(text)

    def _tell(self, frames: Sequence[Frame], paced: bool = True) -> None:
        for frame in frames:
            if paced and frame["mover"] not in (None, self._ongoing.seat) and self._console.is_terminal:
                time.sleep(_PAUSE)
            for sentence in frame["said"]:
                self._say(f"  {sentence}")

    def _choices(self) -> str:
        if self._ongoing.record is None:
            return f"Your moves: {' '.join(self._ongoing.legal)}  (or hint, undo, help)"
        if self._practice:
            return "Press Enter to go back to your game, or type again for the next costly move."
        coming = "match" if self._ongoing.setup.match and self._ongoing.winners else "deal"
        return f"Press Enter for the next {coming}, or type review or quit."

    def _begin(self, frames: Sequence[Frame], paced: bool = True) -> None:
        self._say("", "The cards are dealt.")
        self._tell(frames, paced)
        self._show()

    def _show(self) -> None:
        (self._table if self._ongoing.record is None else self._result)()

    def _next(self) -> None:
        if self._practice:
            self._practice = None
            self._say("Back to your game.", self._choices())
        else:
            self._begin(self._change(lambda ongoing: ongoing.next_deal()))

    def _other_games(self) -> dict[str, str]:
        games = self._saved_games.unfinished()[0]
        return {name: f"{game.title}. {game.standing}" for name, game in games.items() if name != self._game.name}

    def _games(self) -> None:
        listed = [f"  {number}  {words}" for number, words in enumerate(self._other_games().values(), 1)]
        self._say(*(listed or ["You have no other unfinished game."]), *self._saved_games.unfinished()[1])

    def _resume(self, number: object) -> None:
        if not (names := list(self._other_games())):
            raise InputError("You have no other unfinished game.")
        game = self._resumed(names[whole_number("The number of the game", number, 1, len(names)) - 1])
        self._get_up()
        self._game, self._practice = game, None
        self._sit_down()

    def _table(self) -> None:
        ongoing = self._ongoing
        scene = scene_of(ongoing.deals, 0, ongoing.seat)
        board = board_lines(replace(scene, notes=[""] * len(scene.notes)), ongoing.names)  # to fit 80 columns
        seats = zip(ongoing.names, scene.hands, scene.notes, strict=True)
        held = [f"  {name:<10}cards {len(cards)}, {note}" for name, cards, note in seats]
        lines = ["", scene.title, *board, "", *held, ""]
        if any(ongoing.frames[-1]["trick"]):
            moves = (f"{ongoing.names[seat]} {scene.name(move)}" for seat, move in scene.tricks[-1].moves)
            lines.append(f"This trick: {', '.join(moves)}")
        hand = " ".join(map(scene.name, scene.hands[ongoing.seat]))
        by_fruit = "  |  ".join(run[0].strip() for run in re.finditer(r"(\w)\d+ ?(\1\d+ ?)*", hand))
        self._say(*lines, f"Your hand:  {by_fruit}", self._choices())

    def _columns(self, rows: Sequence[Sequence[object]]) -> None:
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
        if self._practice:
            self._say(f"The first time, you scored {self._practice.original.scores[ongoing.seat]}.")
        elif self._game.unsaved:
            self._say(f"{self._game.unsaved} Here is its record:", json.dumps(ongoing.finished().document()))
        else:
            self._say(f"Saved in {self._saved_games.records}.")
        self._say(self._choices())

    def _help(self) -> None:
        typed = (words.typed for words in self._ongoing.setup.game.move_words.values() if words.typed)
        self._say(_HELP.format(other_moves=" ".join(typed)))

    def _hint(self) -> None:
        advice = hints.hint((self._practice or self._game).view_for_a_hint())
        in_a_match = "win" in advice["moves"][0]
        rows = [["move", "expected margin", *(["chance of winning"] * in_a_match), ""]]
        for rank, one in enumerate(advice["moves"]):
            win = [f"{one['win']:.1%} +/- {Z95 * one['win_error']:.1%}"] if in_a_match else []
            note = "may be as good" if rank and one["close"] else ""
            rows.append([one["move"], f"{one['value']:+.2f} +/- {Z95 * one['error']:.2f}", *win, note])
        self._columns(rows)
        self._say(advice["why"])

    def _undo(self) -> None:
        self._change(lambda ongoing: ongoing.undo())
        self._say("Your last move is taken back.")
        self._table()

    def _review(self) -> None:
        record, frames, seat = self._ongoing.finished(), self._ongoing.frames, self._ongoing.seat
        self._say("Going through your moves...")
        judged = hints.verdicts(record, seat)
        marked = [one for one in judged if one["marked"]]
        self._say(f"Of your {len(judged)} choices, {len(marked) or 'none'} clearly cost points.")
        for one in marked:
            cost = f"{one['cost']:.2f} +/- {Z95 * one['error']:.2f}"
            self._say(
                f"  {frames[one['index']]['stage']}: you played {one['move']}. {one['best']} was better by {cost}."
            )
            self._say(f"    {one['why']}")
        if chances := hints.match_chances(record, seat):
            self._say("Your chance of winning the match went from {:.0%} to {:.0%} in this deal.".format(*chances))
        if marked:
            self._say("Type again to go back to before each of these moves.")

    def _again(self) -> None:
        ongoing, following = self._game.ongoing, None
        if tried := self._practice:
            following = tried.costly[(tried.costly.index(tried.verdict) + 1) % len(tried.costly)]["index"]
        record, seat, opponents = ongoing.finished(), ongoing.seat, list(ongoing.opponents.values())
        judged = hints.verdicts(record, seat)
        practice = self._practice = Practice(record, seat, opponents, ongoing.names, judged, following)
        place = f"{practice.costly.index(practice.verdict) + 1} of {len(practice.costly)}"
        self._say("", f"Costly move {place}. You played {practice.verdict['move']} here. This try counts for nothing.")
        self._table()
