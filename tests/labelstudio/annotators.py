"""Simulated annotators who can fill in any label config, with items as the editor saves them.

They use nothing of crowdplug's, so that a mistake in a codec can't cancel itself out.
"""

from datetime import datetime, timedelta
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
from label_studio_sdk.converter import brush

WIDTH, HEIGHT = 80, 50
TEXT = "😀 Mia Sorensen flew to Oslo today"
HTML = "<h1>😀 News</h1><p>😀 Mia <b>flew</b> to Oslo</p>"
DIALOGUE = "😀 Hello Mia", "I am in Oslo today"
SENTENCES = "The kettle boils in a minute.", "The cattle boils in minute."


class Hand(NamedTuple):
    """A careful hand is off by `shift`. A careless one also picks other options and marks something else."""

    shift: float = 0.0
    careless: bool = False


class Form:
    """A config and one task's data. The texts that regions are marked in are replaced by ours."""

    def __init__(self, config, data):
        tags = [
            (each, {k.lower(): v for k, v in each.items()}) for each in ElementTree.fromstring(config).iter()
        ]
        self.attributes = dict(tags)
        self.objects = {own["name"]: each for each, own in tags if "name" in own and "toname" not in own}
        self.controls = [each for each, own in tags if "toname" in own and each.tag != "Filter"]
        self.has_relations = any(each.tag == "Relations" for each, _ in tags)
        self.relation_labels = [each.get("value") for each, _ in tags if each.tag == "Relation"]
        self.data = dict(data)
        for control in filter(self._draws, self.controls):
            shown = self._object(control)
            rows = [{"author": "Ada", self.attributes[shown].get("textkey", "text"): t} for t in DIALOGUE]
            if content := {"Text": TEXT, "HyperText": HTML, "Paragraphs": rows}.get(shown.tag):
                self.data[shown.get("value")[1:]] = content

    def fill_in(self, hand):
        result = []
        for control in self.controls:
            if self._draws(control):
                result += [item for number in (0, 1) for item in self._region(control, number, hand)]
            elif control.tag not in ("Rectangle", "Polygon", "VideoRectangle") and not self._per_region(
                control
            ):
                result.append(self._item(control, self._answer(control, hand)))
        if self.has_relations:
            first, second = dict.fromkeys(item["id"] for item in result)
            labels = [self.relation_labels[hand.careless]]
            result.append(
                {
                    "type": "relation",
                    "from_id": second,
                    "to_id": first,
                    "direction": "right",
                    "labels": labels,
                }
            )
        return result

    def _draws(self, control):
        return control.tag.endswith("Labels")

    def _per_region(self, control):
        return self.attributes[control].get("perregion") == "true"

    def _object(self, control):
        return self.objects[self.attributes[control]["toname"].split(",")[0].strip()]

    def _item(self, control, value, **more):
        names = {"from_name": control.get("name"), "to_name": self._object(control).get("name")}
        return {**names, "type": control.tag.lower(), "value": value, **more}

    def _options(self, control):
        written = [each for each in control.iter() if each.tag in ("Choice", "Label")]
        listed = self.data.get(control.get("value", "")[1:], [])
        names = [each.get("alias") or each.get("value") for each in [*written, *listed]]
        return [self.data[name[1:]] if name.startswith("$") else name for name in names]

    def _answer(self, control, hand):
        match control.tag:
            case "Choices" if self.attributes[control].get("allownested") == "true":
                option = self.data[control.get("value")[1:]][hand.careless]
                return {"choices": [[option["value"], *(o["value"] for o in option.get("children", [])[:1])]]}
            case "Choices":
                return {"choices": [self._options(control)[-hand.careless]]}
            case "Taxonomy":
                return {"taxonomy": [[self._options(control)[hand.careless]]]}
            case "Rating":
                return {"rating": 2 + hand.careless}
            case "Pairwise":
                return {"selected": ("right", "left")[hand.careless]}
            case "TextArea":
                return {"text": [SENTENCES[hand.careless]]}
            case "Ranker":
                ids = [each["id"] for each in self.data[self._object(control).get("value")[1:]]][::-1]
                ids[:2] = ids[:2][:: -1 if hand.careless else 1]
                if buckets := [each.get("name") for each in control.iter("Bucket")]:
                    return {"ranker": {"_": [], buckets[0]: ids[:2], buckets[1]: ids[2:]}}
                return {"ranker": {control.get("name"): ids}}
        raise NotImplementedError(f"The annotators don't know <{control.tag}>.")

    def _region(self, control, number, hand):
        """The items of a control's first or second region. A careless hand gives the second another label."""
        shown, options = self._object(control), self._options(control)
        tools = [
            each
            for each in self.controls
            if each.tag in ("Rectangle", "Polygon", "VideoRectangle") and self._object(each) is shown
        ]
        tool = tools[number % len(tools)] if tools else None
        labels = [options[(number + (hand.careless and number)) % len(options)]]
        shape = (control if tool is None else tool).tag.removesuffix("Labels")
        place = _PLACES[shape or shown.tag](number, hand.shift, self.attributes[shown])
        more = {"id": f"{control.get('name')}-{number}-{hand.shift}"} | _BESIDE.get(shown.tag, {})
        more |= {"item_index": number} if "valuelist" in self.attributes[shown] else {}
        if shape == "VideoRectangle":
            return [self._item(tool, place | {"labels": labels}, **more)]
        items = [] if tool is None else [self._item(tool, place, **more)]
        items.append(self._item(control, place | {control.tag.lower(): labels}, **more))
        for detail in filter(self._per_region, self.controls):
            if self.attributes[detail].get("whenlabelvalue", labels[0]) == labels[0]:
                items.append(self._item(detail, place | self._answer(detail, hand), **more))
        return items


def _span(number, shift, attributes):
    start, end = [(2, 14), (23, 27)][number]
    return {"start": start, "end": end, "text": TEXT[start:end]}


def _in_paragraphs(number, shift, attributes):
    start, end, text = [(9, 12, "Mia"), (8, 12, "Oslo")][number]
    return {"start": str(number), "end": str(number), "startOffset": start, "endOffset": end, "text": text}


def _in_html(number, shift, attributes):
    node, start, count, text = [(1, 3, 8, "Mia"), (2, 4, 20, "Oslo")][number]
    path, offsets = f"/p[1]/text()[{node}]", {"start": count, "end": count + len(text)}
    place = {"start": path, "end": path, "startOffset": start, "endOffset": start + len(text)}
    return place | {"globalOffsets": offsets, "text": text}


def _in_audio(number, shift, attributes):
    return {"start": 1 + 10 * number + shift, "end": 7 + 10 * number + shift, "channel": 0}


def _in_series(number, shift, attributes):
    """The second is an instant."""
    times = [(10, 30), (60, 60)][number]
    if pattern := attributes.get("timeformat"):
        times = [(datetime(2020, 1, 1) + timedelta(time)).strftime(pattern) for time in times]
    return {"start": times[0], "end": times[1], "instant": bool(number)}


def _frames(number, shift, attributes):
    return {"ranges": [{"start": 3 + 30 * number, "end": 20 + 30 * number}]}


def _box(number, shift, attributes):
    return {"x": 10 + 45 * number + shift, "y": 20 + shift, "width": 30, "height": 40, "rotation": 0}


def _point(number, shift, attributes):
    return {"x": 25 + 45 * number + shift, "y": 50 + shift, "width": 0.5}


def _polygon(number, shift, attributes):
    corners = (10, 10), (40, 10), (25, 60)
    return {"points": [[x + 45 * number + shift, y + shift] for x, y in corners], "closed": True}


def _mask(number, shift, attributes):
    mask = np.zeros((HEIGHT, WIDTH), np.uint8)
    mask[10:30, 5 + 40 * number : 30 + 40 * number] = 255
    return {"format": "rle", "rle": brush.mask2rle(mask)}


def _track(number, shift, attributes):
    sequence = [
        {"frame": frame, "time": frame / 25, "enabled": frame < 20, **_box(number, shift + frame / 4, {})}
        for frame in (4, 20)
    ]
    return {"framesCount": 50, "duration": 2.0, "sequence": sequence}


_PLACES = {
    "Text": _span,
    "Paragraph": _in_paragraphs,
    "HyperText": _in_html,
    "Audio": _in_audio,
    "TimeSeries": _in_series,
    "Timeline": _frames,
    "Rectangle": _box,
    "KeyPoint": _point,
    "Polygon": _polygon,
    "Brush": _mask,
    "VideoRectangle": _track,
}
_BESIDE = {
    "Image": {"original_width": WIDTH, "original_height": HEIGHT, "image_rotation": 0},
    "Audio": {"original_length": 30.0},
}
