"""Simulated votes on pairs, whose true scores are known."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from crowdplug.evaluation.ranking import ELO_MEAN, ELO_PER_LOGIT


class Contest(NamedTuple):
    frame: pd.DataFrame
    scores: pd.Series
    clickers: np.ndarray


def contest(
    seed: int,
    n_items: int = 20,
    n_tasks: int = 1200,
    n_workers: int = 30,
    per_task: int = 3,
    spread: float = 0.8,
    clickers: float = 1 / 3,
    clicking: float = 1.0,
    one_way: bool = True,
    ties: str = "close pairs",
    lean: float = 0.0,
    lapses: float = 0.0,
    pair_luck: float = 0.0,
    answer_luck: float = 0.0,
    n_prompts: int = 0,
) -> Contest:
    """The share `clickers` of the workers picks one side on the share `clicking` of their tasks.

    The others follow the scores, with a `lean` to the left, and toss a coin on the share `lapses`. Ties come
    on "close pairs", on "any pair" or "never". Luck is the deviation of a shift that all votes on a task
    share, or all votes on an item's answer to a prompt.
    """
    rng, size = np.random.default_rng(seed), n_tasks * per_task
    scores = rng.normal(0, spread, n_items)
    left = rng.integers(n_items, size=n_tasks)
    right = (left + rng.integers(1, n_items, n_tasks)) % n_items
    prompt = rng.integers(n_prompts or 1, size=n_tasks)
    quality = scores + rng.normal(0, answer_luck, (n_prompts or 1, n_items))
    gaps = quality[prompt, left] - quality[prompt, right] + rng.normal(lean, pair_luck, n_tasks)

    task = np.repeat(np.arange(n_tasks), per_task)
    worker = (rng.integers(n_workers, size=n_tasks)[task] + np.arange(size) % per_task) % n_workers
    tie = {"close pairs": 1 / (1 + 4 * np.cosh(gaps / 2)), "any pair": 0.2 + 0 * gaps, "never": 0 * gaps}[
        ties
    ]
    label = np.where(rng.random(size) < tie[task], 2, rng.random(size) > expit(gaps[task]))
    label = np.where(rng.random(size) < lapses, rng.integers(2, size=size), label)
    clicks = rng.permutation(n_workers) < round(clickers * n_workers)
    side = np.zeros(n_workers, int) if one_way else rng.integers(2, size=n_workers)
    label = np.where(clicks[worker] & (rng.random(size) < clicking), side[worker], label)

    names = pd.Index([f"item {number}" for number in range(n_items)])
    frame = pd.DataFrame(
        {"task": task, "worker": worker, "left": names[left[task]], "right": names[right[task]]}
    )
    frame["label"] = pd.Index(["left", "right", "tie"])[label]
    if n_prompts:
        frame["prompt"] = prompt[task]
    return Contest(frame, pd.Series(ELO_MEAN + ELO_PER_LOGIT * (scores - scores.mean()), names), clicks)
