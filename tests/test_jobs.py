"""The three values of a job."""

import dataclasses

import pandas as pd
import pytest

import crowdplug as cp
from crowdplug.jobs import Job, Pushing, Reading, Use
from crowdplug.votes import VoteOptions

SYNC = Use.ANNOTATIONS | Use.PUSH


def test_keywords_go_to_the_value_that_declares_them():
    options = {"reviewer": 7, "n_restarts": 2, "target_accuracy": 0.8, "min_votes": 3, "view": None}
    reading, fitting, pushing = Job.of("mace", options, SYNC)
    assert reading.given() == {"reviewer": (7,), "min_votes": 3}
    assert (fitting.method.n_restarts, fitting.target_accuracy) == (2, 0.8)
    assert pushing.given() == {"min_votes": 3}
    with pytest.raises(dataclasses.FrozenInstanceError):
        pushing.dry_run = True


def test_a_misspelt_option_gets_the_nearest_name():
    with pytest.raises(cp.InputError, match="Did you mean 'exclude'"):
        cp.aggregate(pd.DataFrame({"task": [1], "worker": ["a"], "label": ["x"]}), exlude=["a"])


def test_an_option_for_another_step_is_refused():
    with pytest.raises(cp.InputError, match="'review_tab'"):
        Job.of("auto", {"review_tab": True}, Use.ANNOTATIONS)


@pytest.mark.parametrize("options", [{"min_votes": 0}, {"review_limit": 1.5}, {"model_version": " a"}])
def test_a_bad_value_is_named(options):
    with pytest.raises(cp.InputError, match=next(iter(options))):
        Pushing(**options)


def test_every_option_of_encoding_is_declared():
    assert Reading.declarations(Use.FRAMES).keys() == VoteOptions.__optional_keys__
