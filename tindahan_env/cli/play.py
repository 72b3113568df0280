from functools import partial
from typing import Annotated

import typer

from tindahan_env.cli import options
from tindahan_env.cli.output import complain
from tindahan_env.cli.play_flags import PlayFlags, loaded
from tindahan_env.support.errors import InputError


@options.with_flags
def command(
    flags: PlayFlags,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with the unfinished game that you played last, at its own table.")
    ] = False,
) -> None:
    """Play in the terminal. Name one --opponent for all seats, or one for each, clockwise from you."""
    setup, seed = flags.checked()
    from tindahan_env.cli.terminal_ui import TerminalUI
    from tindahan_env.core.cardplay.cards import SEATS
    from tindahan_env.play import compiling
    from tindahan_env.play.game_in_progress import GameInProgress
    from tindahan_env.play.kept_game import KeptGame
    from tindahan_env.play.saved_games import SavedGames

    saved_games = SavedGames(flags.record)
    last = next(iter(saved_games.unfinished()[0]), None) if resume else None
    if resume and last is None:
        raise InputError(f"There is no unfinished game beside {flags.record}. Check --record, or leave out --resume.")
    with loaded(flags.entrants(), seed) as opponents, compiling.watching(complain):
        names = [f"player_{seat}" for seat in range(SEATS)]
        resumed = partial(KeptGame.resumed, saved_games=saved_games, offered=opponents, names=names)
        if last:
            game = resumed(last)
        else:
            saved_games.make_room()
            game = KeptGame(GameInProgress(setup, flags.seat, opponents, seed, names), saved_games)
        TerminalUI(game, saved_games, resumed).run()
