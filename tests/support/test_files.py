from pathlib import Path

import pytest

from tindahan_env.support import files


def test_a_file_that_another_program_holds_is_tried_again_and_then_named(tmp_path, monkeypatch):
    """On Windows a replace fails while a virus scanner, or Excel, has the file open."""
    path, refusals, replace = tmp_path / "r.csv", [2], Path.replace

    def held(draft, target):
        refusals[0] -= 1
        if refusals[0] >= 0:
            raise PermissionError(13, "Access is denied")
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", held)
    monkeypatch.setattr(files.time, "sleep", lambda _: None)
    files.write_atomically(path, "first")
    refusals[0] = 100
    with pytest.raises(ValueError, match=r"Cannot write .*r\.csv: Access is denied"):
        files.write_atomically(path, "second")
    assert (path.read_text(), [*tmp_path.iterdir()]) == ("first", [path])


def test_the_draft_of_a_killed_run_is_removed_and_that_of_a_live_one_is_not(tmp_path):
    path = tmp_path / "deals[1].jsonl"
    dead, other = (tmp_path / f".{name}.0123abcd.part" for name in (path.name, "other.jsonl"))
    for draft in (dead, other):
        draft.touch()
    with files.replacing(path) as live:
        files.check_writable(path)
        live.write(b"whole")
    assert (path.read_text(), dead.exists(), other.exists()) == ("whole", False, True)


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_mode_and_so_does_its_draft(tmp_path, mode):
    path = tmp_path / "r.csv"
    path.touch()
    path.chmod(mode)
    with files.replacing(path) as draft:
        assert Path(draft.name).stat().st_mode & 0o777 == mode
    assert path.stat().st_mode & 0o777 == mode
