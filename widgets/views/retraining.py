"""Whom to retrain, in sentences for a reader who has no manual."""

from collections.abc import Hashable, Iterator

import numpy as np
import pandas as pd
import scipy

from crowdplug.errors import plural
from crowdplug.kinds import Kind, RegionKind
from crowdplug.quality import flags
from crowdplug.votes.codes import look_up

from ..state.workspace import Outcome
from .plain import View, brief, clipped
from .review import first_text

LISTED = 3
EXAMPLES = 3
CLEARLY_WORSE = 1.25
FALSE_BLAME = 0.05
"""The chance that somebody stands out in a team of equals."""

MEANINGS = {
    flags.GUESSES: (
        "Their answers say little more about a task than a guess would, though a guess is often right where "
        "one answer is common."
    ),
    flags.ONE_ANSWER: "They give the same answer nearly every time, also where the others agree on another.",
    flags.REVERSED: "They are wrong more often than chance and steadily so, as if classes were swapped.",
    flags.GETTING_WORSE: (
        "They agree with the others far less than they did, and harder tasks don't explain it. Their later "
        "votes are weighed by their later skill."
    ),
    flags.TOO_FEW: "Too few of their votes can be fairly checked against others or gold.",
}
# Of the columns that a method for regions adds, each with the least value that is worth a sentence.
REGION_FAULTS = {
    "miss_rate": (0.1, "They miss {:.0%} of the regions."),
    "false_alarms": (0.1, "They mark {:.1f} regions a task that are not there."),
    "wrong_class": (0.1, "They give {:.0%} of their regions the wrong class."),
    "loose_edges": (0.1, "They misplace the edges of {:.0%}."),
}


def costs(outcome: Outcome) -> pd.DataFrame:
    """By worker: their mean `error` and that of the `others`, its `total`, and whether they stand out.

    An error is the share of wrong votes, or for numbers the squared distance from the consensus.
    """
    table, numeric = outcome.result.workers, outcome.result.votes.kind.numeric
    figures = table.reindex(columns=["accuracy", "accuracy_high", "bias", "noise"]).astype(float)
    error = figures["bias"] ** 2 + figures["noise"] ** 2 if numeric else 1 - figures["accuracy"]
    error = error.mask(outcome.result.votes.is_model)  # models are not retrained, and are no yardstick
    votes = table["n_votes"].where(error.notna())
    total = error * votes
    others = (total.sum() - total) / (votes.sum() - votes)
    if numeric:
        noise = np.sqrt(2 / votes) * others  # of a mean of squares
    else:
        noise = (figures["accuracy_high"] - figures["accuracy"]) / scipy.special.ndtri(0.95)
    # The more workers there are, the further the unluckiest falls behind by chance.
    chance = (
        scipy.special.ndtri(1 - FALSE_BLAME / max(votes.count(), 2))
        * noise
        / np.sqrt(1 - votes / votes.sum())
    )
    worse = (error - others > chance) & (error > CLEARLY_WORSE ** (2 if numeric else 1) * others)
    stands_out = (table["flag"] != flags.TOO_FEW) & (worse | (table["flag"] != "")) & (total > 0)
    return pd.DataFrame({"error": error, "others": others, "total": total, "stands_out": stands_out})


def costliest(outcome: Outcome) -> pd.DataFrame:
    """The workers who are flagged or clearly worse than the rest, with the most errors to mend first."""
    table = outcome.once(costs)
    excess = table["total"] * (1 - table["others"] / table["error"])
    return table.assign(excess=excess)[table["stands_out"]].sort_values(
        "excess", ascending=False, kind="stable"
    )


def retraining_view(outcome: Outcome) -> View:
    everybody, found = outcome.once(costs), costliest(outcome)
    listed, votes = found.head(LISTED), outcome.result.workers["n_votes"][~outcome.result.votes.is_model]
    if everybody["error"].isna().all():
        summary = "No worker can be judged yet: no task has two votes, or gold."
    elif listed.empty:
        summary = "Nobody is clearly worse than the others, on the votes so far."
    else:
        who = "This worker gives" if len(listed) == 1 else f"These {len(listed)} give"
        errors = (
            "all errors"
            if outcome.result.votes.kind.graded or outcome.result.votes.kind.numeric
            else "the wrong votes"
        )
        summary = (
            f"{who} {votes[listed.index].sum() / votes.sum():.0%} of the votes, and about "
            f"{listed['total'].sum() / everybody['total'].sum():.0%} of {errors}. "
            "That is an estimate, from how their answers compare with the others' and with gold."
        )
        if more := len(found) - len(listed):
            summary += f" {plural(more, 'more worker')} stood out too, at a lower cost."
    return {"summary": summary, "workers": [_worker(outcome, name) for name in listed.index]}


def _worker(outcome: Outcome, name: Hashable) -> View:
    result, kind = outcome.result, outcome.result.votes.kind
    (code,) = look_up([name], result.workers.index)
    row, cost = result.workers.iloc[code], outcome.once(costs).iloc[code]
    differing = result.disagreements(name)
    if kind.questions:  # the commonest mistake comes first
        times = differing.groupby(["answer", "label"], sort=False, observed=True)["task"].transform("size")
        differing = differing.iloc[np.argsort(-times.to_numpy(), kind="stable")]
    return {
        "name": str(name),
        "flag": row["flag"],
        "cost": _cost(kind, int(row["n_votes"]), cost["error"], cost["others"]),
        "faults": list(_faults(kind, row)),
        "examples": [
            {
                "task": str(task),
                "text": first_text(outcome, task),
                **_example(kind.read(given), kind.read(label), kind),
            }
            for task, given, label in differing[["task", "answer", "label"]].head(EXAMPLES).to_numpy(object)
        ],
    }


def _cost(kind: Kind, n_votes: int, error: float, others: float) -> str:
    votes = plural(n_votes, "vote")
    if kind.numeric:
        own, theirs = f"Typically {np.sqrt(error):.3g} off, over {votes}.", f"are {np.sqrt(others):.3g} off"
    elif kind.graded:
        own, theirs = f"Their {kind.score_name} is {1 - error:.0%}, over {votes}.", f"reach {1 - others:.0%}"
    else:
        own, theirs = (
            f"About {error * n_votes:,.0f} wrong of {votes}: {1 - error:.0%} right.",
            f"get {1 - others:.0%}",
        )
    return own if np.isnan(others) else f"{own} The others {theirs}."


def _faults(kind: Kind, row: pd.Series) -> Iterator[str]:
    if row["flag"] in MEANINGS:
        yield MEANINGS[row["flag"]]
    if kind.numeric:
        if abs(row["bias"]) > row["noise"] / 3:
            yield f"They answer {abs(row['bias']):.3g} too {'high' if row['bias'] > 0 else 'low'} on average."
        if row["noise"] > abs(row["bias"]) / 3:
            yield f"Their answers scatter by {row['noise']:.3g}."
    elif isinstance(kind, RegionKind):
        yield from (
            text.format(row[name])
            for name, (least, text) in REGION_FAULTS.items()
            if row.get(name, 0) >= least
        )
    elif habit := row.get("confusion"):
        yield f"Commonest mistake: {clipped(habit, 300)}."


def _example(given: Hashable, label: Hashable, kind: Kind) -> View:
    if isinstance(kind, RegionKind) and isinstance(given, tuple) and isinstance(label, tuple):
        same = kind.count_matches(given, label)
        return {
            "answer": f"{len(label) - same} of {len(label)} missed, {len(given) - same} extra",
            "label": None,
        }
    return {"answer": brief(given, kind), "label": brief(label, kind)}
