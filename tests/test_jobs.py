"""A job's options: declared once, and named in the signatures of the functions that take them."""

import dataclasses
import inspect

import pandas as pd
import pytest

import crowdplug as cp
from crowdplug.labelstudio import Annotations, Project
from crowdplug.labelstudio.options import ProjectOptions, Pushing
from crowdplug.labelstudio.syncing import Job
from crowdplug.sources.options import TableOptions
from crowdplug.study.jobs import Deciding, Fitting
from crowdplug.votes import VoteOptions

FRAME = pd.DataFrame({"task": [1], "worker": ["a"], "label": ["x"]})
SYNC = (ProjectOptions, Deciding, Fitting, Pushing)
TAKEN = {
    cp.read_table: (TableOptions, Deciding),
    cp.Study.aggregate: (Fitting,),
    Annotations.encode: (ProjectOptions, Deciding),
    Annotations.aggregate: (ProjectOptions, Deciding, Fitting),
    Project.push: (Pushing,),
    Project.sync: SYNC,
    Project.watch: SYNC,
}
FOR_FRAMES = (cp.aggregate, cp.agreement, cp.compare, cp.judge)


def test_arguments_go_to_the_value_that_declares_them():
    given = {"reviewer": 7, "target_accuracy": 0.8, "min_votes": 3, "view": None}
    reading, _, fitting, pushing = Job.of_call({**given, "method": "mace", "params": {"n_restarts": 2}})
    assert reading.given() == {"reviewer": (7,), "min_votes": 3}
    assert (fitting.method.n_restarts, fitting.target_accuracy) == (2, 0.8)
    assert pushing.given() == {"min_votes": 3}
    with pytest.raises(dataclasses.FrozenInstanceError):
        pushing.dry_run = True


def test_a_misspelt_option_gets_the_nearest_name():
    with pytest.raises(cp.InputError, match="Did you mean 'exclude'"):
        cp.aggregate(FRAME, exlude=["a"])


def test_an_option_for_another_step_is_refused():
    with pytest.raises(cp.InputError, match="'review_tab'"):
        cp.read_table(FRAME).aggregate(review_tab=True)


@pytest.mark.parametrize("options", [{"min_votes": 0}, {"review_limit": 1.5}, {"model_version": " a"}])
def test_a_bad_value_is_named(options):
    with pytest.raises(cp.InputError, match=next(iter(options))):
        Pushing(**options)


@pytest.mark.parametrize("function", TAKEN, ids=lambda function: function.__qualname__)
def test_a_signature_names_every_option_with_its_default(function):
    parameters = inspect.signature(function).parameters
    declared = {name: getattr(value, name) for value in TAKEN[function] for name in value.declarations()}
    assert {name: parameters[name].default for name in declared} == declared


@pytest.mark.parametrize("function", FOR_FRAMES)
def test_a_function_for_frames_names_every_option_of_encoding(function):
    assert VoteOptions.__optional_keys__ <= inspect.signature(function).parameters.keys()


@pytest.mark.parametrize("function", [*TAKEN, *FOR_FRAMES, cp.rank, cp.dataset, cp.read])
def test_only_a_methods_parameters_go_unnamed(function):
    parameters = inspect.signature(function).parameters
    unnamed = [name for name, each in parameters.items() if each.kind is each.VAR_KEYWORD]
    assert unnamed == [] or (unnamed == ["params"] and "method" in parameters)
