"""COCO's object detection format, in pixels."""

import json
from collections.abc import Sequence
from pathlib import Path

from ..whole import whole
from .examples import Example
from .images import BoxFormat


class Coco(BoxFormat):
    name = "coco"

    def refusal(self, example: Example) -> str | None:
        return (
            None if all(each.size for each in self.answers(example)) else "whose image size is not recorded"
        )

    def write(self, examples: Sequence[Example], path: Path) -> None:
        images: list[dict[str, object]] = []
        annotations: list[dict[str, object]] = []
        for number, (name, image) in enumerate(self.images(examples).items(), 1):
            assert image.answer.size is not None
            width, height = image.answer.size
            size = {"width": round(width), "height": round(height)}
            images.append(
                {
                    "id": number,
                    "file_name": name,
                    **size,
                    "coco_url": image.answer.content,
                    "task": image.name,
                }
            )
            for code, shares in self.boxes(image):
                box = [
                    round(share * side, 2) for share, side in zip(shares, (width, height) * 2, strict=True)
                ]
                ids = {"id": len(annotations) + 1, "image_id": number, "category_id": code + 1}
                annotations.append(
                    {**ids, "bbox": box, "area": round(box[2] * box[3], 2), "iscrowd": 0, "segmentation": []}
                )
        content = {
            "info": {"description": "Consensus by crowdplug"},
            "licenses": [],
            "categories": [{"id": code, "name": str(name)} for code, name in enumerate(self.classes, 1)],
            "images": images,
            "annotations": annotations,
        }
        with whole(path) as (draft,):
            draft.write_text(json.dumps(content) + "\n", encoding="utf-8")
