import signal
from contextlib import closing
from typing import Annotated

import typer

from tindahan_env.cli import options
from tindahan_env.cli.output import complain, printable
from tindahan_env.cli.play_flags import PlayFlags, loaded
from tindahan_env.support.errors import InputError
from tindahan_env.support.extras import require
from tindahan_env.support.signals import STOP_SIGNALS
from tindahan_env.support.validation import whole_number


@options.with_flags
def command(
    flags: PlayFlags,
    port: Annotated[int, typer.Option(help="On 127.0.0.1. With 0, any free one.")] = 8765,
) -> None:
    """Play in a browser. The flags fill in the page's form, and each --opponent joins the six difficulties there."""
    require("web")
    setup, seed = flags.checked()
    from tindahan_env.play import compiling, hints
    from tindahan_env.play.opponents import DIFFICULTIES, of_difficulty
    from tindahan_env.play.saved_games import SavedGames
    from tindahan_env.web.app import make_app
    from tindahan_env.web.server import listening, make_server
    from tindahan_env.web.tables import Tables

    chosen = flags.entrants()
    levels = [of_difficulty(level) for level in range(1, len(DIFFICULTIES) + 1)]
    with (
        closing(listening(whole_number("--port", port, 0, 65535))) as listener,
        loaded(levels + (chosen if flags.opponent else []), seed) as opponents,
        compiling.watching(complain) as compiler,
    ):
        labels = [opponent.label for opponent in opponents]
        if label := next((label for label in labels if labels.count(label) > 1), None):
            raise InputError(f"Two opponents are called {label}. Name each once, or label one: --opponent LABEL=AGENT.")
        complain("Laying the table...")
        hints.warm_up(setup)
        first = {"game": setup.name, "players": setup.players, "rules": setup.rules, "match": setup.match}
        first |= {"seat": flags.seat, "opponents": labels[len(levels) :] or [str(chosen[0].label)]}
        app = make_app(Tables(seed, SavedGames(flags.record), opponents), first, complain, compiler)
        for number in STOP_SIGNALS:  # waitress lets its requests finish on KeyboardInterrupt, and may swallow others
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, signal.default_int_handler)
        print(f"The table is at http://127.0.0.1:{listener.getsockname()[1]}/ until you press Ctrl-C.")
        print(printable(f"Finished deals are added to {flags.record}."), flush=True)
        make_server(app, listener).run()
