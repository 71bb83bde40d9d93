import io
import shlex
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from crowdplug.cli import main

ROOT = Path(__file__).parents[2]


class Run(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The working folder, with the example votes and gold, and two real exports."""
    for name in "votes.csv", "gold.csv":
        shutil.copy(ROOT / "examples" / name, tmp_path)
    for export in "sentiment.*", "multi.*":
        for path in (ROOT / "tests" / "labelstudio" / "exports").glob(export):
            shutil.copy(path, tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def run(capsys, monkeypatch):
    """run("aggregate votes.csv") runs the command in this process, and checks its exit status."""

    def run(line, stdin=b"", status=0):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        done = Run(main(shlex.split(line)), *capsys.readouterr())
        assert done.status == status, done.err
        return done

    return run
