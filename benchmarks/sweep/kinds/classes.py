"""Classes, ratings, paths and sets. A worker perceives a noisy score for each class, and reports the highest.

That is a signal-detection account of errors. No method here works that way.
"""

from collections import Counter
from functools import partial

import numpy as np

from ..projects import Marked, Plan, Project, log_uniform


def commonest(answers: list) -> object:
    """A tie goes to the first class, which is the commonest."""
    return Counter(sorted(answers)).most_common(1)[0][0]


def marked_members(label, truth) -> Marked:
    label, truth = set(label), set(truth)
    return Marked(
        float(label == truth), label == truth, Counter(label & truth), Counter(label), Counter(truth)
    )


def marked_class(label, truth) -> Marked:
    return marked_members([label], [truth])


def _truth(rng, plan, n_classes, traits) -> np.ndarray:
    shares = rng.uniform(0.3, 1) ** np.arange(n_classes)
    if rng.random() < 0.4:
        shares[-1] = log_uniform(rng, 0.005, 0.1) * shares[:-1].sum()
    shares /= shares.sum()
    traits.append(f"{n_classes} classes, the rarest {shares.min():.1%}")
    truth = rng.choice(n_classes, plan.n_tasks, p=shares)
    if plan.dealing == "batches" and rng.random() < 0.5:
        traits.append("sorted by class")
        truth = truth[np.argsort(truth + rng.normal(0, 0.4, len(truth)))]
    return truth


def _perceived(rng, plan, truth, n_classes, traits):
    """A function from a task and a worker to each class's score, and whether errors are independent."""
    clarity = rng.uniform(1.2, 4) * rng.lognormal(0, rng.choice([0, 0.15, 0.3]), plan.n_workers)
    ease, cues = np.ones(plan.n_tasks), np.zeros((plan.n_tasks, n_classes))
    leaning = rng.normal(0, rng.choice([0, 0, 0.4]), (plan.n_workers, n_classes))
    traits.append(f"clarity {clarity.mean():.1f} ± {clarity.std():.1f}, leanings {leaning.std():.1f}")
    if rng.random() < 0.5:  # people expect the common classes, and so overlook the rare ones
        strength = rng.uniform(0.1, 0.6)
        leaning += strength * np.log(np.bincount(truth, minlength=n_classes) + 1)
        traits.append(f"lopsided {strength:.1f}")
    shared = rng.choice(["", "hard tasks", "misleading tasks", "camps"], p=[0.61, 0.13, 0.13, 0.13])
    if shared == "hard tasks":
        ease = rng.gamma(4, 1 / 4, plan.n_tasks)
    elif shared:
        cues = rng.normal(0, rng.uniform(0.3, 1), cues.shape)
    side = np.where((shared == "camps") & (rng.random(plan.n_workers) < 0.5), -1, 1)
    traits += [str(shared)] * bool(shared)
    is_true = truth[:, None] == np.arange(n_classes)

    def scores(task, worker):
        signal = is_true[task] * (clarity[worker] * ease[task])
        return signal + side[worker] * cues[task] + leaning[worker] + rng.standard_normal(n_classes)

    return scores, not shared


def classes(rng, most_tasks, name=int) -> Project:
    plan, n_classes = Plan.draw(rng, most_tasks), int(rng.choice([2, 2, 2, 3, 3, 4, 5, 8, 20]))
    traits = [str(plan)]
    truth = _truth(rng, plan, n_classes, traits)
    (scores, independent), guesses = (
        _perceived(rng, plan, truth, n_classes, traits),
        plan.guessers(rng, traits),
    )

    def answer(task, worker):
        return name(rng.integers(n_classes) if guesses[worker] else scores(task, worker).argmax())

    frame = plan.votes(rng, answer, lambda given: given == name(0))
    return Project(
        frame, [*map(name, truth)], commonest, marked_class, {}, traits, independent, not guesses.any()
    )


def _leaf(code) -> tuple:
    return f"branch {code // 3}", f"leaf {code:02}"


def ordinal(rng, most_tasks) -> Project:
    """Workers see a quantity through noise, and each cuts it into steps at places of their own."""
    plan, n_steps = Plan.draw(rng, most_tasks), int(rng.choice([3, 4, 5, 5, 7]))
    traits = [str(plan)]
    truth, guesses = _truth(rng, plan, n_steps, traits), plan.guessers(rng, traits)
    noise = rng.uniform(0.25, 0.7) * rng.lognormal(0, rng.choice([0, 0.3]), plan.n_workers)
    shift = rng.normal(0, rng.choice([0, 0.15, 0.3]), plan.n_workers)
    between = rng.choice([0, 0, 0.5])
    value = truth + rng.uniform(-between, between, plan.n_tasks)
    traits.append(f"noise {noise.mean():.2f}, shifts {shift.std():.2f}, between steps {between}")

    def answer(task, worker):
        seen = value[task] + shift[worker] + noise[worker] * rng.standard_normal()
        return int(rng.integers(n_steps)) if guesses[worker] else min(max(round(seen), 0), n_steps - 1)

    frame, options = plan.votes(rng, answer, lambda given: given == 0), {"classes": range(n_steps)}
    return Project(frame, truth, commonest, marked_class, options, traits, not between, not guesses.any())


def _members_by_majority(answers: list) -> frozenset:
    """A tie leaves the tag out."""
    ticks = Counter(name for answer in answers for name in answer)
    return frozenset(name for name, n in ticks.items() if 2 * n > len(answers))


def sets(rng, most_tasks) -> Project:
    plan, n_tags = Plan.draw(rng, min(most_tasks, 20_000)), int(rng.integers(2, 13))
    traits, style = [str(plan)], rng.choice(["free", "mostly empty", "one tag a task"], p=[0.5, 0.25, 0.25])
    present = rng.random((plan.n_tasks, n_tags)) < rng.uniform(0.03, 0.4, n_tags)
    if style == "mostly empty":
        present &= rng.random((plan.n_tasks, 1)) < 0.15
    elif style == "one tag a task":
        present = _truth(rng, plan, n_tags, traits)[:, None] == np.arange(n_tags)
    care = rng.lognormal(0, rng.choice([0, 0.4]), (2, plan.n_workers))
    miss, stray = np.minimum(care * [[log_uniform(rng, 0.02, 0.35)], [log_uniform(rng, 0.002, 0.05)]], 0.45)
    independent = rng.random() < 0.7
    hardness = np.ones(present.shape) if independent else rng.gamma(2, 1 / 2, present.shape)
    traits.append(f"{n_tags} tags, {style}, misses {miss.mean():.2f}, strays {stray.mean():.3f}")
    traits += ["hard tags"] * (not independent)

    def answer(task, worker):
        slips = rng.random(n_tags) < hardness[task] * np.where(present[task], miss[worker], stray[worker])
        return frozenset(np.flatnonzero(present[task] ^ slips).tolist())

    truth = [frozenset(np.flatnonzero(row).tolist()) for row in present]
    frame = plan.votes(rng, answer, lambda given: not given)
    return Project(frame, truth, _members_by_majority, marked_members, {}, traits, independent)


GENERATORS = {"classes": classes, "ordinal": ordinal, "paths": partial(classes, name=_leaf), "sets": sets}
