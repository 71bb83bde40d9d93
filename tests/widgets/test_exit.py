import subprocess
import sys

import pytest

PROGRAM = """
import atexit, threading
atexit.register(lambda: print([thread.name for thread in threading.enumerate()]))  # runs last

import crowdplug as cp
from crowdplug.widgets import Explorer

Explorer(cp.datasets.simulate(50_000)[0], autosave=None)
"""


@pytest.mark.slow
def test_a_program_that_ends_during_a_fit_leaves_no_thread_to_be_killed():
    ended = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True, check=True)
    assert (ended.stdout.strip(), ended.stderr) == ("['MainThread']", "")
