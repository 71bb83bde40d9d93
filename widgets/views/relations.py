"""The relations between one task's regions, for the Review panel."""

from crowdplug.labelstudio.voting.relations import Way

from ..state.workspace import Outcome
from .details import LISTED, region_view, whole_results
from .plain import View, number


def relations_view(outcome: Outcome, code: int) -> list[View]:
    """The pairs that somebody related, least sure first."""
    if (results := outcome.once(whole_results)) is None or not (relations := results.relations):
        return []
    unit = results.project_votes.unit(outcome.recipe.control, outcome.result.votes.tasks[code])
    pairs = (
        pair for pair in relations.pairs.get(unit.task.id, ()) if {e.item for e in pair.ends} == {unit.item}
    )
    return [
        {
            "ends": [region_view(outcome, code, end.region, end.position) for end in pair.ends],
            "arrows": _arrows(pair.way),
            "confidence": number(pair.confidence),
            "votes": [
                {"worker": results.annotations.names.get(worker, worker), "arrows": _arrows(way)}
                for worker, way in list(pair.drawn.items())[:LISTED]
            ],
        }
        for pair in sorted(pairs, key=lambda pair: pair.confidence)[:LISTED]
    ]


def _arrows(way: Way) -> list[View]:
    return [
        {"sign": "↔" if each.mutual else "←" if each.source else "→", "labels": list(each.labels)}
        for each in way
    ]
