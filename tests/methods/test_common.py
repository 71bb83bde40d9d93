"""The exported suite, over the whole registry."""

import pytest

from crowdplug.aggregation import built_in, create
from crowdplug.testing import checks_for

pytestmark = pytest.mark.slow

OTHER_INFERENCE = [create("bcc", inference="mean_field"), create("bcc", inference="ep")]


@pytest.mark.parametrize("check", [check for name in built_in() for check in checks_for(name)], ids=str)
def test_method(check):
    check()


@pytest.mark.parametrize(
    "check",
    [
        check
        for method in OTHER_INFERENCE
        for check in checks_for(method)
        # Expectation propagation passes with 500 classes too, but takes 3 GB for it.
        if check.subject.kind == "classes" and "many_classes" not in str(check)
    ],
    ids=lambda check: f"{check.subject.method.inference}-{check}",
)
def test_other_inference(check):
    check()
