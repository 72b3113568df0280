from tindahan_env.cli import options
from tindahan_env.cli.output import complain
from tindahan_env.cli.play_flags import PlayFlags, loaded
from tindahan_env.cli.terminal_ui import TerminalUI


@options.with_flags
def command(flags: PlayFlags) -> None:
    """Play in the terminal. Name one --opponent for all seats, or one for each, clockwise from you."""
    setup, seed = flags.checked()
    from tindahan_env.play.game_in_progress import GameInProgress

    with loaded(flags.entrants(), seed) as opponents:
        complain("Laying the table (the first run compiles for a while)...")
        names = [f"player_{seat}" for seat in range(setup.players)]
        TerminalUI(GameInProgress(setup, flags.seat, opponents, seed, names, flags.record), flags.record).run()
