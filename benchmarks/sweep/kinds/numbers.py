"""Numbers: values that are copied, measured, estimated, counted or rated. The baseline is the median."""

from statistics import median

import numpy as np

from ..projects import Marked, Plan, Project, log_uniform, marked_exactly

JOBS = "copied prices", "estimated prices", "measurements", "counts", "ratings"


def _truth(rng, job, n_tasks, traits):
    """The values, and a function from a value to the size of a usual error there."""
    if job == "measurements":
        level, noise = rng.choice([0, 2, 20]), log_uniform(rng, 0.03, 0.6)
        return 10 * (level + rng.standard_normal(n_tasks)), lambda value: 10 * noise
    if job == "ratings":
        noise = rng.uniform(8, 25)
        return 100 * rng.beta(rng.uniform(0.4, 3), 2, n_tasks), lambda value: noise
    truth = rng.lognormal(rng.uniform(1, 5), rng.uniform(0.4, 2), n_tasks)
    if rng.random() < 0.2:
        traits.append("many zeros")
        truth *= rng.random(n_tasks) < rng.uniform(0.2, 0.7)
    noise = log_uniform(rng, 0.02, 0.3)
    if job == "counts":
        return truth.round(), lambda value: noise * (value + np.sqrt(value))
    if rng.random() < 0.15:
        traits.append("both signs")
        truth *= rng.choice([-1, 1], n_tasks)
    return truth.round(2), lambda value: noise * abs(value) * (job == "estimated prices")


def _mistyped(rng, value):
    """A lost or stray decimal point, a digit too many, or one wrong digit."""
    if rng.random() < 0.7:
        return value * rng.choice([100, 100, 10, 0.1, 0.01])
    return value + rng.integers(1, 10) * rng.choice([0.1, 1, 10])


def numbers(rng, most_tasks) -> Project:
    plan, job = Plan.draw(rng, most_tasks), str(rng.choice(JOBS))
    traits = [str(plan), job]
    truth, usual_error = _truth(rng, job, plan.n_tasks, traits)
    if plan.dealing == "batches" and rng.random() < 0.5:
        traits.append("sorted by value")
        truth = np.sort(truth)
    guesses = plan.guessers(rng, traits)
    noise = rng.lognormal(0, rng.choice([0, 0.3, 0.7]), plan.n_workers)
    bias = rng.normal(0, rng.choice([0, 0, 0.5, 1.5]), plan.n_workers)
    tails = rng.choice([3, 100])
    typos = log_uniform(rng, 0.005, 0.1) * (
        job == "copied prices" or (job != "ratings" and rng.random() < 0.4)
    )
    traits.append(f"noise ± {noise.std():.1f}, biases {bias.std():.1f}, t({tails}), typos {typos:.3f}")
    shared = str(
        rng.choice(["", "hard tasks", "misleading tasks", "shared bias"], p=[0.55, 0.15, 0.15, 0.15])
    )
    traits += [shared] * bool(shared)
    hardness = rng.lognormal(0, 0.6 * (shared == "hard tasks"), plan.n_tasks)
    offset = rng.normal(shared == "shared bias", shared == "misleading tasks", plan.n_tasks)
    digits, highest = 2 * (job not in ("counts", "ratings")), 100 if job == "ratings" else np.inf
    lowest = -np.inf if job == "measurements" or truth.min() < 0 else 0

    def answer(task, worker):
        true = truth[rng.integers(plan.n_tasks) if guesses[worker] else task]
        error = offset[task] + bias[worker] + noise[worker] * hardness[task] * rng.standard_t(tails)
        value = true + usual_error(true) * error
        value = _mistyped(rng, value) if rng.random() < typos * noise[worker] else value
        return round(float(min(max(value, lowest), highest)), digits)

    def mark(label, true) -> Marked:
        """The credit falls from 1 at the truth to 0 at three usual errors from it."""
        off = abs(label - true) / max(3 * usual_error(true), 1e-6)
        return marked_exactly(off < 1)._replace(credit=max(1 - off, 0))

    usual = np.quantile(truth, 0.7)
    frame = plan.votes(
        rng, answer, lambda given: given <= usual, lambda one, other: abs(one - other) <= usual_error(one)
    )
    return Project(frame, truth, median, mark, {}, traits, not shared, not guesses.any())


GENERATORS = {"numbers": numbers}
