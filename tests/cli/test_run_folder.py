"""After a kill or a full disk at any point, the same command finishes with the right result."""

import errno
import shutil
import threading
from pathlib import Path

import pytest

from omicsieve.locking import locked

SELECT = "select expression.tsv.gz traits.csv --outcome y --out run --no-report --draws 3"
SCAN = "scan traits.csv --outcome y --layer expression.tsv.gz --out run --no-report"
SCAN += " --most-variable 6"
TABLE = {SELECT: Path("run/genes.tsv"), SCAN: Path("run/hits.tsv")}


def before_each_rename(monkeypatch, action):
    """Every change of a run folder's state ends in a rename."""
    rename = Path.replace

    def watched(source, target):
        action()
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", watched)


@pytest.mark.parametrize("line", [SELECT, SCAN])
@pytest.mark.slow
def test_a_run_killed_while_it_replaces_another(command, monkeypatch, line):
    command(f"{line} --covariates PC1")
    old = TABLE[line].read_bytes()
    states = []
    with monkeypatch.context() as patch:
        before_each_rename(patch, lambda: states.append(shutil.copytree("run", f"{len(states)}")))
        command(f"{line} --overwrite")
    new = TABLE[line].read_bytes()
    assert len(states) >= 4
    assert new != old
    for state in states[1:]:
        assert not Path(state, "run.json").exists()
        shutil.rmtree("run")
        shutil.copytree(state, "run")
        assert "Wrote" in command(f"{line} --overwrite")
        assert TABLE[line].read_bytes() == new
        assert not list(Path("run").rglob("*.partial"))


@pytest.mark.parametrize("line", [SELECT, SCAN])
@pytest.mark.slow
def test_a_disk_that_fills_at_any_write(command, monkeypatch, line):
    writes = []
    with monkeypatch.context() as patch:
        before_each_rename(patch, lambda: writes.append(1))
        command(line)
    right = TABLE[line].read_bytes()
    for room in range(len(writes)):
        shutil.rmtree("run")
        left = iter(range(room))

        def fill(left=left):
            if next(left, None) is None:
                raise OSError(errno.ENOSPC, "No space left on device")

        with monkeypatch.context() as patch:
            before_each_rename(patch, fill)
            assert "No space left" in command(line)
        assert "Wrote" in command(line)
        assert TABLE[line].read_bytes() == right


@pytest.mark.parametrize("line", [SELECT, SCAN])
def test_a_changed_output_is_written_again_and_the_change_kept(command, line):
    command(line)
    right = TABLE[line].read_bytes()
    TABLE[line].write_bytes(right[:10])
    assert "Wrote" in command(line)
    assert TABLE[line].read_bytes() == right
    TABLE[line].write_bytes(right[:20])
    command(line)
    assert Path(f"{TABLE[line]}.changed").read_bytes() == right[:10]
    assert Path(f"{TABLE[line]}.changed.changed").read_bytes() == right[:20]


def test_a_users_file_with_the_name_of_another_commands_output_stays(command):
    command(SELECT)
    Path("run/validation.tsv").write_text("mine")
    assert "Wrote" in command(f"{SCAN} --overwrite")
    assert Path("run/validation.tsv").read_text() == "mine"
    assert not TABLE[SELECT].exists()


@pytest.mark.parametrize("line", [SELECT, SCAN])
def test_a_folder_in_use_is_refused(command, line):
    printed = []
    with locked(Path("run")):
        other = threading.Thread(target=lambda: printed.append(command(f"{line} --overwrite")))
        other.start()
        other.join()
    assert (
        "another run is writing to run. Wait until it ends, or choose another --out" in printed[0]
    )
