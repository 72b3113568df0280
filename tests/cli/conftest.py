import signal
import sys

import pytest

from tindahan_env.cli import main


@pytest.fixture
def tindahan(capsys, monkeypatch, tmp_path):
    """Runs the command in this process, in an empty folder, and gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda number, handler: signal.getsignal(number))
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(*arguments):
        words = [word for part in arguments for word in (part.split() if isinstance(part, str) else part)]
        monkeypatch.setattr(sys, "argv", ["tindahan", *map(str, words)])
        with pytest.raises(SystemExit) as caught:
            main()
        return caught.value.code, *capsys.readouterr()

    return run
