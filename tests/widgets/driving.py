"""Working a panel without a browser, by the messages that the browser would send."""

import json

import pandas as pd
from ipywidgets.widgets.widget import _remove_buffers


def act(panel, action, **fields):
    """Send one message and wait for its effects. Gives the error that the panel shows."""
    panel.wait()
    panel._handle_custom_msg({"do": action, **fields}, [])
    panel.wait()
    return panel._status["error"] or panel._status["fit_error"] or panel._frame.get("trouble", "")


def do(panel, action, **fields):
    assert act(panel, action, **fields) == ""


def size_on_the_wire(state):
    plain, _, buffers = _remove_buffers(state)
    return len(json.dumps(plain, allow_nan=False)) + sum(map(len, buffers))


def assert_code_reproduces(explorer, **variables):
    exec(explorer.code, variables)
    pd.testing.assert_series_equal(variables["result"].labels, explorer.result.labels)
    pd.testing.assert_series_equal(
        variables["result"].tasks["confidence"], explorer.result.tasks["confidence"]
    )
