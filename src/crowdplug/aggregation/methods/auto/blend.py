"""`auto` for classes: fit the models that fit in memory, weigh them, and discount shared errors."""

import numpy as np
import pandas as pd

from ...._core.arrays import Counts, Floats
from ...._core.tally import winners
from ....votes import Votes
from ...engine.fit import Detail, Fit
from ...engine.runtime import Runtime
from .calibration import chances_of_correlations, expected_discount
from .following import Story, stories
from .members import Members, Settings, round_reporter
from .tables import by_task_and_answer, logs_of, normalised
from .weights import CLEARLY_DIFFERENT, chance_of_even_errors, stacked, workers_differ

MODELS = ["know or guess", "confusions", "subtypes"]
MAX_WORKER_CELLS = 2**23
MAX_TASK_CELLS = 2**27
"""A model whose table by worker or by task would be larger is left out."""
CONTRARY = 2.0
"""A unanimous task is overturned only if its workers say that this many times as often for another class."""


def blend(votes: Votes, runtime: Runtime, settings: Settings) -> Fit:
    subtypes = [count for count in (1, settings.subtypes) if _affordable(votes, count)]
    differences = workers_differ(votes)
    may_be_alike = differences < CLEARLY_DIFFERENT
    n_rounds = settings.rounds * (1 + len(subtypes) + may_be_alike)
    members = Members(votes, settings, runtime, round_reporter(runtime, n_rounds))
    simplest = members.know_or_guess()
    freer = [members.confusions(count) for count in subtypes]
    opinions = dict(zip(MODELS, [simplest.opinion, *freer], strict=False))
    weights = stacked([*opinions.values()], np.flatnonzero(votes.informative))
    if may_be_alike:
        even = opinions["even errors"] = members.even_errors()
        alike = chance_of_even_errors(votes, differences, even, [simplest.opinion, *freer[:1]])
        weights = np.append((1 - alike) * weights, alike)
    logs = np.zeros((votes.n_tasks, votes.n_classes))
    for weight, opinion in zip(weights, opinions.values(), strict=True):
        logs += weight * logs_of(opinion.belief)
    class_shares = np.exp(weights @ np.log([opinion.class_shares for opinion in opinions.values()]))
    prior = members.priors(class_shares)

    fair = votes.gold[~votes.gold.reviewed]

    def gold_fit(discount: float) -> float:
        if not len(fair):
            return 0.0
        chances = _discounted(logs[fair.task], votes.per_task[fair.task], discount)
        return float(logs_of(chances[np.arange(len(fair)), fair.label]).sum())

    correlations = chances_of_correlations(votes, simplest)
    shared, discount = 1 - correlations[0], expected_discount(correlations, settings, gold_fit)
    chances = _discounted(logs, votes.per_task, discount)
    chances += shared * settings.plain_weight * (_weighted_vote(votes, simplest.knowing, chances) - chances)

    worker_columns = {}
    if found := stories(votes, prior, simplest, freer):
        chances = _with_stories(votes, chances, found, settings.discount)
        if (likeliest := max(found, key=lambda story: story.chance)).chance > 0.5:
            worker_columns["counted_as_one"] = likeliest.followers
    _keep_unanimous(votes, chances, logs, prior)
    details = {
        "weights": Detail(weights, (pd.Index([*opinions], name="model"),)),
        "calibration": Detail(np.array([shared, discount]), (pd.Index(["shared_errors", "discount"]),)),
    }
    return Fit.from_scores(
        normalised(chances), worker_columns=worker_columns, details=details, n_iter=n_rounds
    )


def _discounted(logs: Floats, n_votes: Counts, discount: float) -> Floats:
    """Chances, as if n votes were n ** (1 - discount). The order of the classes stays."""
    return normalised(np.exp((logs - winners(logs)[1][:, None]) * (n_votes ** -float(discount))[:, None]))


def _weighted_vote(votes: Votes, knowing: Floats, chances: Floats) -> Floats:
    """The models can be sure and wrong together, and a little of this keeps every answer possible.

    Each class gets imagined votes, as few as the crowd's errors, which don't pile up with many classes.
    """
    imagined = 1.5 * (1 - winners(chances)[1].mean()) * min(10 / votes.n_classes, 1)
    return normalised(by_task_and_answer(votes, knowing[votes.worker]) + imagined)


def _with_stories(votes: Votes, chances: Floats, found: list[Story], discount: float) -> Floats:
    """Each story counts by its chance. As far as the votes can't say which holds, the majority decides."""
    independent = max(1 - sum(story.chance for story in found), 0)
    disputed = np.any([story.belief.argmax(axis=1) != chances.argmax(axis=1) for story in found], axis=0)
    chances = independent * chances
    for story in found:
        chances += story.chance * _discounted(logs_of(story.belief), votes.per_task, discount)
    undecided = min(2 * (1 - max(independent, *(story.chance for story in found))), 0.9)
    majority = normalised(by_task_and_answer(votes, np.ones(len(votes))) + 0.3)
    return chances + undecided * disputed[:, None] * (majority - chances)


def _keep_unanimous(votes: Votes, chances: Floats, logs: Floats, prior: Floats) -> None:
    """That a class is rare is no reason to overturn everybody who saw the task: the model's error rates come
    from other tasks, which may have got more votes for being harder. The label stays, but only just."""
    given, winner = votes.label[votes.starts[:-1]], chances.argmax(axis=1)
    unanimous = np.logical_and.reduceat(votes.label == np.repeat(given, votes.per_task), votes.starts[:-1])
    tasks = np.flatnonzero(unanimous & (winner != given))
    evidence = logs[tasks] - np.log(prior[tasks])
    rows = np.arange(len(tasks))
    tasks = tasks[evidence[rows, winner[tasks]] - evidence[rows, given[tasks]] < np.log(CONTRARY)]
    chances[tasks, given[tasks]] = 1.01 * chances[tasks, winner[tasks]]


def _affordable(votes: Votes, subtypes: int) -> bool:
    states = votes.n_classes * subtypes
    return (
        votes.n_workers * votes.n_classes * states <= MAX_WORKER_CELLS
        and votes.n_tasks * states <= MAX_TASK_CELLS
    )
