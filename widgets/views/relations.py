"""The relations between one task's regions, for the Review panel."""

from typing import cast

from crowdplug.kinds import RegionKind
from crowdplug.kinds.base import show_class, write_class
from crowdplug.labelstudio.voting.relations import End, Relations, Way

from ..state.projects import ProjectData
from ..state.workspace import Outcome
from .plain import View, clipped, number

LISTED = 60


def relations_view(outcome: Outcome, code: int) -> list[View]:
    """The pairs that somebody related, least sure first."""
    data, votes = outcome.data, outcome.result.votes
    if not isinstance(data, ProjectData) or not (relations := outcome.once(_relations)):
        return []
    unit, kind = (
        data.project_votes.unit(outcome.recipe.control, votes.tasks[code]),
        cast(RegionKind, votes.kind),
    )
    text = None if votes.texts is None else votes.texts[code]

    def end(each: End) -> View:
        name = kind.excerpt(each.region[:-1], text).get("text")
        numbered = f"{show_class(each.region[-1])} {each.position + 1}"
        return {"name": clipped(str(name or numbered), 60), "region": write_class(each.region)}

    pairs = (
        pair for pair in relations.pairs.get(unit.task.id, ()) if {e.item for e in pair.ends} == {unit.item}
    )
    return [
        {
            "ends": list(map(end, pair.ends)),
            "arrows": _arrows(pair.way),
            "confidence": number(pair.confidence),
            "votes": [
                {"worker": data.annotations.names.get(worker, worker), "arrows": _arrows(way)}
                for worker, way in list(pair.drawn.items())[:LISTED]
            ],
        }
        for pair in sorted(pairs, key=lambda pair: pair.confidence)[:LISTED]
    ]


def _relations(outcome: Outcome) -> Relations | None:
    data = cast(ProjectData, outcome.data)
    return (
        data.results({outcome.recipe.control: outcome.result}).relations
        if data.project_votes.related
        else None
    )


def _arrows(way: Way) -> list[View]:
    return [
        {"sign": "↔" if each.mutual else "←" if each.source else "→", "labels": list(each.labels)}
        for each in way
    ]
