"""The Review panel's audit: a random sample, to answer without seeing what the crowd made of it."""

from string import ascii_uppercase

import numpy as np

from crowdplug.kinds.base import show_class, write_class
from crowdplug.quality.sample import FEWEST_ANSWERS, in_sample_order
from crowdplug.votes import Votes
from crowdplug.votes.codes import look_up

from ..state.data import digest
from ..state.workspace import Outcome
from .plain import View, as_sent
from .review import LISTED_CLASSES, OFFERED, Decided, first_text, task_view


def _order(outcome: Outcome) -> np.ndarray:
    return in_sample_order(outcome.result.votes)


def waiting(outcome: Outcome, decided: Decided, size: int) -> list[int]:
    """The codes of the sampled tasks that have no gold, in the order of the sample."""
    sample = outcome.once(_order)[:size]
    ours = look_up([label.task for label in decided.values()], outcome.result.votes.tasks)
    return sample[~np.isin(sample, [*ours, *outcome.everybody.gold.task])].tolist()


def audit_view(outcome: Outcome, decided: Decided, size: int) -> View:
    result, drawn = outcome.result, outcome.once(_order)[:size]
    # A sample of nearly all tasks can't be told from other gold, so it is measured once it is complete.
    is_complete = len(drawn) and np.isin(drawn, result.votes.gold.task).all()
    audit = result.measured or (result.audit(size=size) if is_complete else None)
    return {
        "size": size,
        "drawn": len(drawn),
        "answered": len(drawn) - len(waiting(outcome, decided, size)),
        "findings": audit.summary().splitlines() if audit else [],
        "fewest": min(FEWEST_ANSWERS, len(drawn)),
    }


def blind_row(outcome: Outcome, code: int) -> View:
    task = outcome.result.votes.tasks[code]
    return {"task": str(task), "text": first_text(outcome, task)}


def blind_task(outcome: Outcome, code: int) -> View:
    """Somebody who sees an answer tends to agree with it, so the consensus, votes and chances go.

    Where the panel can't build an answer, all that were given are offered, without saying whose each is.
    """
    votes, view = outcome.result.votes, task_view(outcome, {}, code)
    given, label = view["votes"], view["label"]
    assert isinstance(given, list)
    offered = {digest([view["task"], each]): each for each in [label, *(vote["answer"] for vote in given)]}
    answers = [] if votes.kind.questions else [offered[key] for key in sorted(offered)]
    hidden: View = dict.fromkeys(["label", "confidence", "spread", "action"])
    hidden |= {"blind": True, "tied": False, "regions": [], "relations": [], "details": []}
    hidden["votes"] = [
        {"worker": f"Answer {letter}", "answer": answer, "accuracy": None}
        for letter, answer in zip(ascii_uppercase, answers, strict=False)
    ]
    return view | hidden | (_every_class(votes, code) if "classes" in view else {})


def _every_class(votes: Votes, code: int) -> View:
    """In their own order, since the classes that are listed first are otherwise the likely ones."""
    offered = range(votes.n_classes) if votes.options is None else sorted(votes.options[code])
    options = [
        {"name": write_class(as_sent(name)), "text": show_class(name), "chance": None}
        for name in votes.classes[list(offered[: LISTED_CLASSES + OFFERED])]
    ]
    return {"classes": options[:LISTED_CLASSES], "others": options[LISTED_CLASSES:]}
