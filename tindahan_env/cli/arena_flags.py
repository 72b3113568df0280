"""What the arena's commands do alike: take the same flags, run, and report."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tindahan_env.cli import options
from tindahan_env.cli.output import printable, progress_bar
from tindahan_env.support import defaults

if TYPE_CHECKING:
    from tindahan_env.agents.entrants import Entrant


def entrant_named(
    text: str, move_timeout: float | None, startup_timeout: float, log: Path | None = None, bank: float | None = None
) -> "Entrant":
    from tindahan_env.agents.entrants import Entrant
    from tindahan_env.agents.external.child_process import Clocks
    from tindahan_env.agents.names import split_label

    label, name = split_label(text)
    return Entrant(name, label, Clocks(move_timeout, startup_timeout, bank), log)


def _apart_from_output(path: Path | None) -> Path | None:
    """During play descriptor 1 leads to standard error, so `--record /dev/stdout` needs one of its own."""
    return Path(f"/dev/fd/{os.dup(1)}") if path and str(path) in ("/dev/stdout", "/dev/fd/1") else path


@dataclass(frozen=True)
class ArenaFlags:
    game: options.Game = defaults.GAME
    players: options.Players = defaults.PLAYERS
    rule: options.Rule = None
    match: options.Match = False
    seed: options.Seed = 0
    workers: options.Workers = 1
    ray: options.Ray = None
    json: options.Json = False
    csv: options.Csv = None
    html: options.Html = None
    record: options.Record = None
    move_timeout: options.MoveTimeout = None
    startup_timeout: options.StartupTimeout = defaults.STARTUP_TIMEOUT
    time_bank: options.TimeBank = None
    bot_log: options.BotLog = None

    def entrant(self, text: str) -> "Entrant":
        return entrant_named(text, self.move_timeout, self.startup_timeout, self.bot_log, self.time_bank)

    @contextmanager
    def measuring(
        self, entrants: "Iterable[Entrant | None]", title: str = "playing", out: Path | None = None
    ) -> Iterator[tuple[dict[str, Any], Callable[[float, str], None]]]:
        """Gives the keyword arguments that every measure takes, and the progress bar. It checks the files first."""
        from tindahan_env.formats.outputs import CSV, PAGE, RECORDS, check_outputs

        inputs = [path for entrant in entrants if entrant and entrant.name for path in entrant.name.paths]
        check_outputs([(self.csv, CSV), (self.html, PAGE), (self.record, RECORDS)], inputs, out)
        arguments: dict[str, Any] = {
            "game": self.game,
            "num_players": self.players,
            "rules": options.rules_from(self.rule),
        }
        arguments |= {"match": self.match, "seed": self.seed, "record": _apart_from_output(self.record)}
        arguments |= {"workers": self.workers, "ray": self.ray}
        with progress_bar(title) as show:
            yield arguments | {"progress": lambda done, most: show(done / most, f"{done} of {most}")}, show

    def report(self, result: Mapping[str, Any]) -> None:
        from tindahan_env.eval.reports.kinds import as_csv, as_html, as_text
        from tindahan_env.support.files import save

        try:
            print(json.dumps(result) if self.json else printable(as_text(result)), flush=True)
        finally:  # even if nothing reads the result
            if self.csv:
                save(self.csv, as_csv(result))
            if self.html:
                save(self.html, as_html(result))
