"""The headline figures above every panel."""

import numpy as np

from crowdplug.errors import some
from crowdplug.quality.agreement import TITLES
from crowdplug.quality.flags import TOO_FEW

from ..session import Outcome
from .plain import View, clipped, number

COLOURED_CLASSES = 64
HEADLINE_COEFFICIENTS = ("alpha_ordinal", "alpha", "alpha_interval", "f1")


def overview(outcome: Outcome) -> View:
    figures, votes = outcome.figures, outcome.result.votes
    agreement = figures.get("agreement", {})
    headline = next((name for name in HEADLINE_COEFFICIENTS if name in agreement), None)
    spread = outcome.result.fit.task_columns.get("spread")
    flagged = figures.get("flagged")
    shown = (
        "method",
        "kind",
        "tasks",
        "votes",
        "workers",
        "gold",
        "tied",
        "unlabelled",
        "expected_errors",
        "target_accuracy",
        "actions",
    )
    return {
        **{name: figures[name] for name in shown},
        "spread": number(np.nanmedian(spread)) if spread is not None else None,
        "control": outcome.recipe.control,
        "classes": list(map(str, votes.classes[:COLOURED_CLASSES])),
        "agreement": headline and {"title": TITLES[headline], "value": agreement[headline]["value"]},
        "flagged": None
        if flagged is None
        else sum(len(names) for flag, names in flagged.items() if flag != TOO_FEW),
        "excluded": outcome.everybody.n_workers - votes.n_workers,
        "notes": [clipped(note, 500) for note in [*_notes(figures), *outcome.source.notes]],
    }


def _notes(figures: View) -> list[str]:
    notes = list(figures["notes"])
    if left_out := [f"{count:,} {reason}" for reason, count in figures["left_out"].items()]:
        notes.append(f"Votes left out: {', '.join(left_out)}.")
    if figures["unlabelled"]:
        notes.append(f"Tasks with no vote, and so no label: {figures['unlabelled']:,}.")
    if figures["never_chosen"]:
        notes.append(f"No task's label is {some(figures['never_chosen'])}.")
    return notes
