"""Dates that are copied from a document, and times or dates that are estimated, so that few agree."""

from collections import Counter
from datetime import datetime, timedelta

from ..projects import Marked, Plan, Project, log_uniform, marked_exactly

FORMATS = {
    "%Y-%m-%d": timedelta(days=1),
    "%d/%m/%Y": timedelta(days=1),
    "%b %d, %Y": timedelta(days=1),
    "%H:%M": timedelta(minutes=1),
    "%Y-%m-%dT%H:%M": timedelta(minutes=1),
}
"""Each with its smallest step. A moment is a number of steps from START."""
START = datetime(2020, 1, 1)


def dates(rng, most_tasks) -> Project:
    plan, form = Plan.draw(rng, min(most_tasks, 20_000)), str(rng.choice(list(FORMATS)))
    traits, moments = [str(plan), form], {}
    truth = rng.integers(400, 400 + rng.choice([10, 100, 700]), plan.n_tasks)
    guesses, lazy = plan.guessers(rng, traits), rng.random() < 0.5
    care = rng.lognormal(0, rng.choice([0, 0.3, 0.7]), plan.n_workers)
    spread = log_uniform(rng, 0.5, 20) * (rng.random() < 0.4)
    slips = log_uniform(rng, 0.02, 0.35) * (not spread or rng.random() < 0.3)
    rounding = rng.choice([1, 1, 5]) if spread > 3 else 1
    traits.append(f"{spread:.1f} steps off, to the nearest {rounding}, slips {slips:.2f} ± {care.std():.1f}")
    shared = str(rng.choice(["", "hard tasks", "a second date on the page"], p=[0.6, 0.2, 0.2]))
    traits += [shared] * bool(shared)
    hardness = rng.gamma(2, 1 / 2, plan.n_tasks) ** (shared == "hard tasks")
    decoy = truth + rng.integers(1, 60, plan.n_tasks)

    def written(moment):
        text = (START + int(moment) * FORMATS[form]).strftime(form)
        moments[text] = moment
        return text

    def answer(task, worker):
        if guesses[worker]:
            return written(truth[0] if lazy else rng.choice(truth))
        trouble, moment = care[worker] * hardness[task], truth[task]
        if rng.random() < min(slips * trouble, 0.6):
            misled = shared == "a second date on the page" and rng.random() < 0.6
            moment = (
                decoy[task] if misled else moment + rng.choice([-1, 1]) * rng.choice([1, 2, 7, 10, 30, 60])
            )
        return written(rounding * round((moment + spread * trouble * rng.standard_normal()) / rounding))

    def commonest_or_middle(answers):
        """Of several commonest answers the middle one, and of two middle ones the first that was given."""
        counts = Counter(answers)
        tied = sorted((each for each in counts if counts[each] == max(counts.values())), key=moments.get)
        return min(tied[(len(tied) - 1) // 2 : len(tied) // 2 + 1], key=answers.index)

    def mark(label, true) -> Marked:
        """For an estimate, the credit falls from 1 at the truth to 0 at three usual errors from it."""
        off = abs(moments[label] - true)
        return marked_exactly(off == 0)._replace(credit=max(1 - off / max(3 * spread, 1), 0))

    frame = plan.votes(rng, answer, lambda given: moments[given] % 4 > 0)
    independent = not shared and rounding == 1  # people who round are all wrong in the same way
    return Project(frame, truth, commonest_or_middle, mark, {}, traits, independent, not guesses.any())


GENERATORS = {"dates": dates}
