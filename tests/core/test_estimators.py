"""The declarations, the loop, and the maths of the four first methods."""

import inspect
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import crowdplug as cp
from crowdplug.aggregation import BCC, MACE, DawidSkene, MajorityVote, passes
from crowdplug.errors import unknown

from ..comparing import assert_allclose, assert_array_equal
from .crowds import accuracy, base, votes_of, with_rows


@pytest.fixture(scope="module")
def crowd():
    return cp.datasets.simulate_crowd(300, 12, spammers=0.25)


def test_importing_loads_nothing_heavy():
    heavy = [
        "label_studio_sdk",
        "ipywidgets",
        "anywidget",
        "scipy.special",
        "scipy.sparse",
        "click",
        "rich",
        "pooch",
    ]
    script = f"import sys; from crowdplug import *; print([name for name in {heavy} if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


@pytest.mark.parametrize(
    ("method", "params", "message"),
    [
        ("dawid_skeen", {}, "Did you mean 'dawid_skene'"),
        ("mace", {"alfa": 1}, "Did you mean 'alpha'"),
        ("mace", {"n_iter": 0}, "n_iter must be a whole number of at least 1; got 0"),
        ("mace", {"alpha": float("nan")}, "alpha must be a number"),
        ("majority_vote", {"n_iter": 3}, "Unknown majority_vote parameter"),
        (MACE, {}, r"MACE\(\)"),
        ("bcc", {"beta": [[1, 1, 1]]}, r"shape \(2, 2\)"),
        ("bcc", {"beta": [[1, 0], [1, 1]]}, "Every count"),
        ("bcc", {"beta": {"nobody": np.ones((2, 2))}}, "no worker is called"),
    ],
)
def test_bad_methods_and_parameters_are_refused(method, params, message):
    with pytest.raises(cp.InputError, match=message):
        cp.aggregate(base(), method, **params)


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [("method", "em", "em"), ("alpha", ".5", 0.5), ("n_iter", "7", 7), ("tol", "1e-3", 1e-3)],
)
def test_parameters_parse_from_text(name, text, value):
    assert MACE.parameter(name).parse(name, text) == value


def test_the_callers_estimator_is_left_alone():
    estimator = MACE(method="em")
    result = cp.aggregate(base(), estimator, n_restarts=2)
    assert repr(result.method) == "MACE(n_restarts=2, method='em')"
    assert repr(estimator) == "MACE(method='em')"
    with pytest.raises(AttributeError, match="before fit"):
        _ = estimator.labels_


def test_majority_vote_gives_shares_and_no_probabilities():
    result = cp.aggregate(base(), "majority_vote")
    assert result.probas is None
    assert result.shares.loc["t1"].tolist() == pytest.approx([2 / 3, 1 / 3])
    assert result.tasks["confidence"].tolist() == pytest.approx([2 / 3, 1, 1])
    with pytest.raises(cp.InputError, match="no probabilities"):
        MajorityVote().fit_predict_proba(base())


def test_tolerance_stops_early_and_zero_runs_every_round(crowd):
    assert DawidSkene(tol=0, n_iter=70).fit(crowd.frame).n_iter_ == 70
    stopped, cut = DawidSkene().fit(crowd.frame), DawidSkene(n_iter=2).fit(crowd.frame)
    assert (stopped.converged_, cut.converged_) == (True, False)
    assert len(stopped.history_) == stopped.n_iter_ < 100


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_an_exception_from_progress_cancels(crowd, n_jobs):
    seen = []

    def cancel(progress):
        seen.append(progress)
        if progress.round == 3:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        cp.aggregate(crowd.frame, "mace", n_jobs=n_jobs, progress=cancel)
    assert max(progress.round for progress in seen) == 3


@pytest.mark.parametrize("method", ["dawid_skene", "bcc", "mace"])
def test_threads_give_the_same_bits_over_several_chunks(method, monkeypatch):
    monkeypatch.setattr(passes, "CHUNK_VOTES", 100)
    votes = cp.aggregate(cp.datasets.simulate(4000, 10)[0], "majority_vote").votes
    assert len(passes.task_chunks(votes.distinct_tasks[0], 30)) > 2
    one, two = (cp.aggregate(votes, method, n_jobs=n, n_iter=8).fit.probas for n in (1, 2))
    assert_array_equal(one, two)


def test_tables_that_would_not_fit_are_refused_at_once():
    frame = pd.DataFrame(
        {"task": np.arange(5000) // 5, "worker": np.arange(5000), "label": np.arange(5000) % 900}
    )
    with pytest.raises(cp.InputError, match=r"900 classes, 5,000 workers.*auto"):
        cp.aggregate(frame, "dawid_skene", kind="classes")


@pytest.mark.parametrize(
    "estimator", [DawidSkene(tol=0), DawidSkene(smoothing=0, tol=0), MACE(method="em", smoothing=0)], ids=repr
)
def test_the_objective_never_falls(crowd, estimator):
    assert np.diff(estimator.fit(crowd.frame, gold=crowd.truth[:20]).history_).min() > -1e-8


def test_dawid_skene_hears_new_workers():
    frame = with_rows(base(), *[("t4", f"new{i}", "b") for i in range(5)])
    assert DawidSkene().fit_predict(frame)["t4"] == "b"


@pytest.mark.parametrize("estimator", [DawidSkene(), BCC()], ids=repr)
def test_confusion_matrices_are_recovered(estimator):
    crowd = cp.datasets.simulate_crowd(8000, 8, biased=0.25, spammers=0.25, class_shares=[5, 3, 2])
    estimator.fit(crowd.frame)
    assert np.abs(estimator.confusions_.to_numpy().reshape(8, 3, 3) - crowd.confusions).mean() < 0.02
    assert estimator.priors_.tolist() == pytest.approx([0.5, 0.3, 0.2], abs=0.03)


@pytest.mark.parametrize("method", ["dawid_skene", "bcc"])
def test_the_defaults_do_not_overfit_sparse_skewed_crowds(method):
    gains = []
    for seed in range(5):
        frame, truth = cp.datasets.simulate(
            300, 30, votes_per_task=3, class_shares=[80, 15, 5], accuracy=(0.45, 0.9), random_state=seed
        )
        gains.append(
            accuracy(cp.aggregate(frame, method).labels, truth)
            - accuracy(cp.aggregate(frame, "majority_vote").labels, truth)
        )
    assert np.mean(gains) > 0


def test_bcc_priors_can_be_given_three_ways():
    matrix = [[8, 2], [2, 8]]
    plain = BCC(prior_accuracy=0.8, prior_strength=10).fit_predict_proba(base())
    for beta in matrix, [matrix] * 3, dict.fromkeys(["w1", "w2", "w3"], matrix):
        pd.testing.assert_frame_equal(BCC(beta=beta).fit_predict_proba(base()), plain)


def test_bcc_follows_a_prior_for_one_worker():
    assert BCC(beta={"w3": [[1000, 1], [1, 1000]]}).fit_predict(base())["t1"] == "b"
    # Rows are true classes: w3 never says b for a, though they often say a for b.
    beta = pd.DataFrame([[500, 500], [0.01, 1000]], index=["b", "a"], columns=["b", "a"])
    assert BCC(beta={"w3": beta}).fit_predict(base())["t1"] == "b"
    assert BCC(beta={"w3": beta.T}).fit_predict(base())["t1"] == "a"


def test_mace_signature():
    defaults = {name: p.default for name, p in inspect.signature(MACE).parameters.items()}
    assert list(defaults.items())[:9] == [
        ("n_restarts", 10),
        ("n_iter", 50),
        ("method", "vb"),
        ("default_noise", 0.5),
        ("alpha", 0.5),
        ("beta", 0.5),
        ("random_state", 0),
        ("verbose", 0),
        ("smoothing", 0.1),
    ]
    with pytest.raises(cp.InputError, match="one of 'vb', 'em'"):
        MACE(method="VB")


@pytest.mark.parametrize("method", ["vb", "em"])
def test_mace_tables_are_labelled_and_find_the_spammer(method):
    frame = votes_of(**{f"t{i}": "aaa" if i % 2 else "bba" for i in range(10)})
    mace = MACE(method=method).fit(frame[::-1])
    assert mace.spamming_.columns.tolist() == ["spamming", "competent"]
    assert mace.spamming_["competent"].idxmin() == "w3"
    assert mace.thetas_.loc["w3"].idxmax() == "a"
    assert_allclose(pd.concat([mace.spamming_, mace.thetas_], axis=1).sum(axis=1), 2)


def test_mace_restarts_differ_and_the_best_wins(crowd):
    best = [MACE(n_restarts=n, n_iter=2).fit(crowd.frame).history_[-1] for n in range(1, 13)]
    assert best == sorted(best)
    assert len(set(best)) > 1


def test_mace_ignores_the_names_of_workers_and_classes(crowd):
    renamed = crowd.frame.assign(worker=-crowd.frame["worker"], label=-crowd.frame["label"])
    before, after = (MACE(n_iter=3).fit_predict_proba(frame).to_numpy() for frame in (crowd.frame, renamed))
    assert_allclose(before, after[:, ::-1], atol=1e-9)


@pytest.mark.parametrize(
    "change",
    [{"alpha": 50}, {"beta": 50}, {"default_noise": 2}, {"random_state": 1}, {"method": "em"}],
    ids=str,
)
def test_mace_honours_its_options(crowd, change):
    assert MACE(n_iter=3, **change).fit(crowd.frame).history_ != MACE(n_iter=3).fit(crowd.frame).history_


def test_mace_smoothing_evens_out_the_workers(crowd):
    light, heavy = (
        MACE(method="em", smoothing=s).fit(crowd.frame).spamming_["competent"].std() for s in (0.001, 100)
    )
    assert heavy < light / 2


@pytest.mark.parametrize(("verbose", "bars"), [(0, []), (1, ["restarts"]), (2, ["restarts", "iterations"])])
def test_verbose_shows_bars_on_standard_error(verbose, bars, capsys):
    MACE(verbose=verbose).fit(base())
    shown = capsys.readouterr()
    assert [line.split()[0] for line in shown.err.splitlines() if line] == bars
    assert shown.out == ""


@pytest.mark.parametrize("method", ["dawid_skene", "bcc"])
def test_accuracy_on_product_matching(public_set, method):
    frame, truth = public_set("d_product")
    assert accuracy(cp.aggregate(frame, method).labels, truth) >= 93.5


@pytest.mark.parametrize(
    ("name", "hovy"), [("d_product", 82.7), ("d_possent", 95.7), ("s_rel", 60.7), ("web", 83.9), ("sp", 91.8)]
)
def test_mace_matches_the_original_program(public_set, name, hovy):
    frame, truth = public_set(name)
    assert accuracy(MACE().fit_predict(frame), truth) == pytest.approx(hovy, abs=0.5)


@pytest.mark.parametrize("method", ["bcc", "cbcc", "dawid_skene", "lfc", "vi_bp", "vi_mf"])
def test_with_one_vote_a_task_the_rarer_class_does_not_die_out(method):
    frame, _ = cp.datasets.simulate(
        600, 6, classes=2, class_shares=[85, 15], votes_per_task=1, accuracy=(0.9, 1)
    )
    assert cp.aggregate(frame, method).labels.to_dict() == frame.set_index("task")["label"].to_dict()


@pytest.mark.parametrize("typed", ["note", "NOTE", "Notte"])
def test_a_suggestion_ignores_case(typed):
    assert "Did you mean 'NOTe'?" in str(unknown("field", typed, ["ID", "NOTe"]))
