"""The answers on a project's regions, such as transcripts, and the doubt that they add to a task."""

from collections.abc import Mapping

import numpy as np

from crowdplug import Consensus
from crowdplug.kinds import Region, RegionKind
from crowdplug.kinds.base import show_class, write_class
from crowdplug.labelstudio import Results
from crowdplug.labelstudio.voting.details import least_scores

from ..state.projects import ProjectData
from ..state.workspace import Outcome
from .plain import View, clipped, number

LISTED = 60
TEXT_LENGTH = 2000


def whole_results(outcome: Outcome) -> Results | None:
    """For a project's control of regions, the results that hold their details and relations."""
    if isinstance(outcome.data, ProjectData) and isinstance(outcome.result.votes.kind, RegionKind):
        return outcome.data.results({outcome.recipe.control: outcome.result})
    return None


def scores(outcome: Outcome) -> np.ndarray:
    """By task, its confidence, or that of its least sure detail or pair of regions if that is lower."""
    confidence, control = outcome.result.claims.fit.confidence, outcome.recipe.control
    if (results := outcome.once(whole_results)) is None:
        return confidence
    details = least_scores(results.detail_fits[control].values())
    relations = results.relations.scores if results.relations else {}
    units, keys = results.project_votes.controls[control].units, outcome.result.votes.tasks
    return np.minimum(confidence, [min(details.get(k, 1), relations.get(units[k].task.id, 1)) for k in keys])


def region_view(outcome: Outcome, code: int, region: Region, position: int) -> View:
    """A region of the consensus, named by its words or else by its class and number."""
    votes = outcome.result.votes
    assert isinstance(votes.kind, RegionKind)
    words = votes.kind.excerpt(region[:-1], None if votes.texts is None else votes.texts[code]).get("text")
    name = words or f"{show_class(region[-1])} {position + 1}"
    return {"name": clipped(str(name), 60), "region": write_class(region)}


def details_view(outcome: Outcome, code: int) -> list[View]:
    """For each perRegion control, its least sure answers on this task, in the order of their regions."""
    if (results := outcome.once(whole_results)) is None:
        return []
    key, agreed = outcome.result.votes.tasks[code], outcome.result.fit.labels[code]
    position = {region: at for at, region in enumerate(agreed or ())}
    views: list[View] = []
    for name, (table, result, *_) in results.detail_fits[outcome.recipe.control].items():
        if result is None or (own := table[table["key"] == key]).empty:
            continue
        listed = own.nsmallest(LISTED, "confidence")["region"]
        rows = [
            region_view(outcome, code, agreed[at], at) | _answers(result, row, results.annotations.names)
            for at, row in sorted(zip(map(position.__getitem__, listed), listed.index, strict=True))
        ]
        by_word = result.votes.kind.graded and not result.votes.kind.nested
        views.append({"control": name, "by_word": by_word, "rows": rows})
    return views


def _answers(result: Consensus, code: int, names: Mapping[str, str]) -> View:
    """The consensus on one region, and its votes."""
    votes = result.votes
    rows = np.arange(votes.starts[code], votes.starts[code + 1])[:LISTED]
    agreed, *given = (
        clipped(votes.kind.show(votes.answer(label)), TEXT_LENGTH)
        for label in (result.fit.labels[code], *votes.label[rows])
    )
    workers = (names.get(key, key) for key in votes.workers[votes.worker[rows]])
    return {
        "answer": agreed,
        "confidence": number(result.fit.confidence[code]),
        "votes": [{"worker": name, "answer": answer} for name, answer in zip(workers, given, strict=True)],
    }
