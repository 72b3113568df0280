"""Where the `tindahan` command starts. It lies outside the package, so that it runs before the package's imports."""

import signal


def main() -> None:
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # there is nothing to save yet, so Ctrl-C just ends it
    from tindahan_env import cli

    cli.main()
