"""What to say of a worker, in plain words."""

import numpy as np
import pandas as pd

from .._core.arrays import Counts, Floats, Mask
from .._core.groups import ratio
from ..votes import Votes
from .evidence import Evidence
from .fairness import RARELY, could_do_better, usual_answer

GUESSES = "guesses"
ONE_ANSWER = "always one answer"
REVERSED = "systematically reversed"
GETTING_WORSE = "getting worse"
TOO_FEW = "too few votes to judge"

MIN_VOTES = 10
MIN_INFORMATION = 16.0
GUESSING_ODDS = 1.5


def flag_workers(votes: Votes, evidence: Evidence, consensus: np.ndarray, unfair: Mask) -> np.ndarray:
    """A flag or "" per worker, from the votes that somebody can check.

    `consensus` holds the label of each vote's task. `unfair` marks whom these votes can't judge.
    """
    doubtful = evidence.log_odds_of_guessing > np.log(GUESSING_ODDS)
    opposed = np.nan_to_num(evidence.skill) * np.sqrt(evidence.information) < -3.3
    if votes.kind.questions:
        doubtful = could_do_better(votes, doubtful)
    wrong = 1 - votes.kind.similarities(votes.label, consensus)
    if not votes.kind.numeric:
        mostly_wrong = np.bincount(votes.worker, wrong) > votes.per_worker / 2
        opposed = mostly_wrong & (opposed | _mixes_up(votes, consensus, doubtful & mostly_wrong))
    flags = {
        TOO_FEW: (votes.per_worker < MIN_VOTES) | unfair,
        ONE_ANSWER: _one_answer(votes, wrong),
        REVERSED: doubtful & opposed,
        GUESSES: doubtful & (evidence.information >= MIN_INFORMATION),
    }
    return np.select([*flags.values(), doubtful], [*flags, TOO_FEW], "").astype(object)


def _one_answer(votes: Votes, wrong: Floats) -> Mask:
    """Nearly every vote is the same, though the consensus was often something else."""
    usual = usual_answer(votes)
    exceptions = votes.per_worker - np.bincount(votes.worker[usual], minlength=votes.n_workers)
    if not (steady := exceptions <= RARELY * votes.per_worker).any():
        return steady
    # Where one class is nearly always right, a careful worker also makes few exceptions, but misses few.
    return steady & (np.bincount(votes.worker, usual * wrong) >= 4 + 5 * exceptions)


def _mixes_up(votes: Votes, consensus: np.ndarray, suspects: Mask) -> Mask:
    """No better than chance, yet the same true label keeps getting the same answer: classes are swapped."""
    rows = np.flatnonzero(suspects[votes.worker])
    worker, size = votes.worker[rows], votes.n_workers
    answer, truth = pd.factorize(votes.label[rows])[0], pd.factorize(consensus[rows])[0]

    def pairs(*keys: Counts) -> Floats:
        """By worker, the pairs of their votes that have the same keys."""
        cell = worker.astype(np.intp)
        for key in keys:
            cell = pd.factorize(cell * len(rows) + key)[0]
        return np.bincount(worker, np.bincount(cell)[cell] - 1, size) / 2

    same_truth = pairs(truth)
    by_chance = ratio(pairs(answer), pairs())
    consistency = ratio(ratio(pairs(truth, answer), same_truth) - by_chance, 1 - by_chance)
    return (same_truth >= 50) & (consistency > 0.3)
