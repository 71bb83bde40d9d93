"""Orders: workers sort by noisy scores, or misplace an item now and then. The baseline is the mean place."""

from collections import defaultdict
from itertools import combinations
from statistics import mean

import numpy as np

from ..projects import Marked, Plan, Project, log_uniform, marked_exactly


def orders(rng, most_tasks) -> Project:
    plan, n_items = Plan.draw(rng, min(most_tasks, 3000)), int(rng.choice([2, 3, 4, 4, 5, 5, 8, 15]))
    listed = int(rng.integers(2, n_items)) if n_items > 3 and rng.random() < 0.2 else n_items
    traits = [str(plan), f"the best {listed} of {n_items}"]
    worth = rng.standard_normal((plan.n_tasks, n_items))
    guesses, care = plan.guessers(rng, traits), rng.lognormal(0, rng.choice([0, 0.3, 0.7]), plan.n_workers)
    noise, slips = (log_uniform(rng, 0.1, 1), 0) if rng.random() < 0.6 else (0, log_uniform(rng, 0.05, 0.5))
    traits.append(f"noise {noise:.2f}, slips {slips:.2f}, ± {care.std():.1f}")
    shared = str(rng.choice(["", "hard tasks", "misleading items", "anchored"], p=[0.55, 0.15, 0.15, 0.15]))
    traits += [shared] * bool(shared)
    hardness = rng.gamma(2, 1 / 2, plan.n_tasks) ** (shared == "hard tasks")
    looks = worth + rng.normal(0, 0.4 * (shared == "misleading items"), worth.shape)
    looks -= (shared == "anchored") * np.linspace(0, 0.7, n_items)  # people favour the order that was shown
    is_shown = listed == n_items and rng.random() < 0.5
    if is_shown and rng.random() < 0.4:
        traits.append("shown in a model's order")
        by_model = np.argsort(rng.normal(0, log_uniform(rng, 0.1, 1), worth.shape) - worth)
        worth, looks = (np.take_along_axis(each, by_model, 1) for each in (worth, looks))
    traits += ["with the list as shown"] * is_shown
    names = np.array([rng.permutation(n_items) for _ in worth])  # so that a name says nothing about a place

    def named(task, order):
        return tuple(f"item {name}" for name in names[task, order])

    def answer(task, worker):
        if guesses[worker]:
            return named(task, np.arange(n_items) if is_shown else rng.permutation(n_items))[:listed]
        trouble = care[worker] * hardness[task]
        order = np.argsort(rng.normal(0, noise * trouble, n_items) - looks[task]).tolist()
        for _ in range(rng.poisson(slips * trouble)):
            order.insert(rng.integers(n_items), order.pop(rng.integers(n_items)))
        return named(task, order[:listed])

    def by_mean_place(answers):
        """An item that is not listed has the mean of the places left. Ties go the way of the first answer."""
        places = defaultdict(list)
        for item in dict.fromkeys(item for each in answers for item in each):
            for each in answers:
                places[item].append(each.index(item) if item in each else (listed + n_items - 1) / 2)
        return tuple(sorted(places, key=lambda item: mean(places[item])))

    truth = [named(task, np.argsort(-row)) for task, row in enumerate(worth)]
    shown = {task: named(task, np.arange(n_items)) for task in range(plan.n_tasks)}
    frame = plan.votes(rng, answer, lambda given: given[0] != "item 0")
    options = {"options": shown} if is_shown else {}
    return Project(frame, truth, by_mean_place, _marked, options, traits, not shared, not guesses.any())


def _marked(label, truth) -> Marked:
    """The credit is the share of the label's pairs that are the right way round."""
    pairs = [first < second for first, second in combinations(map(truth.index, label), 2)]
    return marked_exactly(all(pairs))._replace(credit=sum(pairs) / len(pairs))


GENERATORS = {"orders": orders}
