"""Whom to trust: the table of workers, and one worker's record."""

from functools import cache

import numpy as np
import pandas as pd
import scipy

from .._core.arrays import Floats
from .._core.groups import first_appearances, mean_by
from ..aggregation import Fit
from ..aggregation.engine.drift import WORSE_SINCE
from ..kinds import Kind
from ..votes import Votes
from .answers import checkable
from .evidence import made_by_others, weigh_classes, weigh_numbers, weigh_structures
from .fairness import checked_for_their_answer
from .flags import GETTING_WORSE, TOO_FEW, flag_workers


def worker_table(votes: Votes, fit: Fit) -> pd.DataFrame:
    table = pd.DataFrame({"n_votes": votes.per_worker}, index=votes.workers)
    judged = _judge(votes, fit).reindex(votes.workers)
    table = table.join(judged.drop(columns="flag")).assign(**on_gold(votes))
    if votes.kind.questions:
        table["confusion"] = _commonest_confusion(votes, fit)
    table["median_seconds"] = np.nan
    if votes.seconds is not None:
        table["median_seconds"] = pd.Series(votes.seconds).groupby(votes.worker).median().to_numpy()
    table["flag"] = judged["flag"].fillna(TOO_FEW)
    if WORSE_SINCE in fit.worker_columns:
        table.loc[~np.isnat(fit.worker_columns[WORSE_SINCE]), "flag"] = GETTING_WORSE
    return table.assign(**fit.worker_columns).set_axis(votes.worker_names)


def _judge(everybody: Votes, whole: Fit) -> pd.DataFrame:
    """Accuracy, its interval and the flag, for the workers whose votes somebody else can check."""
    columns = ["flag"] if everybody.kind.numeric else ["accuracy", "accuracy_low", "accuracy_high", "flag"]
    can_check = checkable(everybody)
    checked = everybody if can_check.all() else everybody.select(can_check)
    if not len(checked):
        return pd.DataFrame(columns=columns, dtype=float).astype({"flag": object})
    votes, kept = checked.answered(), checked.per_task > 0
    rows = slice(None) if kept.all() else kept  # a copy of a large fit is worth sparing
    fit = Fit(whole.labels[rows], whole.confidence[rows], whole.tied[rows])
    if votes.kind.numeric:
        evidence = weigh_numbers(votes)
    elif votes.kind.categorical and votes.n_classes > 1 and votes.options is None:
        evidence = weigh_classes(votes, None if whole.probas is None else whole.probas[rows])
    else:
        evidence = weigh_structures(votes, fit, made_by_others(votes, fit))
    right, wrong = evidence.trials * evidence.accuracy + 0.5, evidence.trials * (1 - evidence.accuracy) + 0.5
    low, high = (scipy.special.betaincinv(right, wrong, tail) for tail in (0.05, 0.95))
    unfair = checked_for_their_answer(everybody, can_check)[everybody.workers.get_indexer(votes.workers)]
    judged = {
        "accuracy": evidence.accuracy,
        "accuracy_low": np.minimum(low, evidence.accuracy),
        "accuracy_high": np.maximum(high, evidence.accuracy),
        "flag": flag_workers(votes, evidence, np.repeat(fit.labels, votes.per_task), unfair),
    }
    return pd.DataFrame(judged, index=votes.workers)[columns]


def gold_scores(kind: Kind, answers: np.ndarray, truths: np.ndarray) -> tuple[str, Floats]:
    """The name of the column that scores answers on gold, and each answer's score."""
    if kind.numeric:
        return "gold_error", kind.distances(answers, truths)
    return "gold_accuracy", kind.similarities(answers, truths)


def on_gold(votes: Votes) -> dict[str, np.ndarray]:
    """Gold that came from reviewing hard tasks is no fair sample, so it is left out."""
    gold = votes.gold[~votes.gold.reviewed]
    rows = np.flatnonzero(np.repeat(np.bincount(gold.task, minlength=votes.n_tasks) > 0, votes.per_task))
    worker, given = votes.worker[rows], votes.label[rows]
    truth = gold.label[np.searchsorted(gold.task, votes.task[rows])]
    name, scores = gold_scores(votes.kind, given, truth)
    return {
        "n_gold": np.bincount(worker, minlength=votes.n_workers),
        name: mean_by(worker, scores, votes.n_workers),
    }


def _commonest_confusion(votes: Votes, fit: Fit) -> list[str]:
    """Of equally common mistakes, the one that was made first."""
    truths = np.repeat(fit.labels, votes.per_task)
    rows = np.flatnonzero((votes.label != truths) & np.repeat(~fit.tied, votes.per_task))
    mistake = votes.worker[rows].astype(np.int64)
    for labels in truths[rows], votes.label[rows]:
        codes, distinct = (
            (labels + 1, range(votes.n_classes + 1)) if labels.dtype.kind == "i" else pd.factorize(labels)
        )
        mistake = mistake * (len(distinct) + 1) + codes
    mistake = pd.factorize(mistake)[0]
    firsts = rows[first_appearances(mistake)]
    firsts = firsts[np.argsort(-np.bincount(mistake), kind="stable")]
    workers, commonest = np.unique(votes.worker[firsts], return_index=True)
    texts, show = [""] * votes.n_workers, cache(lambda label: votes.kind.show(votes.answer(label)))
    for worker, row in zip(workers.tolist(), firsts[commonest].tolist(), strict=True):
        texts[worker] = f"says {show(votes.label[row])} for {show(truths[row])}"
    return texts


def confusion_counts(votes: Votes, fit: Fit, worker: int) -> Floats:
    """Expected counts, true class x answer, on the tasks where somebody else can check this worker."""
    rows = np.flatnonzero((votes.worker == worker) & checkable(votes))
    tasks, counts = votes.task[rows], np.zeros((votes.n_classes, votes.n_classes))
    if fit.probas is None:
        np.add.at(counts, (fit.labels[tasks], votes.label[rows]), 1)
    else:
        np.add.at(counts.T, votes.label[rows], fit.probas[tasks])
    return counts


def disagreements(votes: Votes, fit: Fit, worker: int) -> pd.DataFrame:
    """The worker's votes that differ from the label: surest labels, or widest gaps of numbers, first."""
    rows = np.flatnonzero(votes.worker == worker)
    rows = rows[votes.label[rows] != fit.labels[votes.task[rows]]]
    answer, label = votes.label[rows], fit.labels[votes.task[rows]]
    confidence = fit.confidence[votes.task[rows]]
    weight = votes.kind.distances(answer, label) * (1 if votes.kind.numeric else confidence)
    table = pd.DataFrame(
        {
            "task": votes.tasks[votes.task[rows]],
            "answer": votes.decode(answer),
            "label": votes.decode(label),
            "confidence": confidence,
        }
    )
    order = np.argsort(-weight, kind="stable")
    return table.iloc[order[weight[order] > 0]].reset_index(drop=True)
