from tindahan_env.cli import options
from tindahan_env.cli.output import complain
from tindahan_env.cli.play_flags import Seating, loaded
from tindahan_env.cli.terminal_ui import Dialogue


@options.with_flags
def command(seating: Seating) -> None:
    """Play in the terminal. Name one --opponent for all seats, or one for each, clockwise from you."""
    setup, seed = seating.checked()
    from tindahan_env.play.game_in_progress import Sitting

    with loaded(seating.entrants(), seed) as opponents:
        complain("Laying the table (the first run compiles for a while)...")
        names = [f"player_{seat}" for seat in range(setup.players)]
        Dialogue(Sitting(setup, seating.seat, opponents, seed, names, seating.record), seating.record).run()
