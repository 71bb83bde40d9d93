"""YOLO's folder: a file of boxes for each image, as shares of its size."""

import json
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import pandas as pd

from ....errors import InputError, some
from ...reading.formats import first_bytes
from ..tables import write
from ..whole import check_folder, whole_folder
from .examples import Example
from .images import BoxFormat

_LIST = "images.csv"
_ENTRIES = (_LIST, "labels", "classes.txt", "data.yaml")


class Yolo(BoxFormat):
    name = "yolo"

    @classmethod
    def check_target(cls, path: Path) -> None:
        """An earlier set of ours is replaced, and the images stay. Anybody else's labels are refused."""
        check_folder(path)
        theirs = [name for name in _ENTRIES if (path / name).exists()]
        if theirs and not (
            len(theirs) == len(_ENTRIES) and first_bytes(path / _LIST).startswith(b"task,file,address")
        ):
            raise InputError(
                f"{path} already has {some(theirs)}, which we did not write. Choose another folder."
            )

    def refusal(self, example: Example) -> str | None:
        scalable = self.controls[0].in_percent or all(each.size for each in self.answers(example))
        return None if scalable else "whose image size is not recorded"

    def write(self, examples: Sequence[Example], path: Path) -> None:
        images, names = self.images(examples), [" ".join(str(name).splitlines()) for name in self.classes]
        with whole_folder(path) as draft:
            (draft / "labels").mkdir()
            for name, image in images.items():
                lines = [
                    f"{code} {left + width / 2:.6f} {top + height / 2:.6f} {width:.6f} {height:.6f}\n"
                    for code, (left, top, width, height) in self.boxes(image)
                ]
                (draft / "labels" / f"{PurePosixPath(name).stem}.txt").write_text("".join(lines))
            (draft / "classes.txt").write_text("".join(f"{name}\n" for name in names), encoding="utf-8")
            # A JSON list is YAML too, and keeps names such as No and 1 as text.
            quoted = json.dumps(names, ensure_ascii=False)
            settings = f"train: images\nval: images\nnc: {len(names)}\nnames: {quoted}\n"
            (draft / "data.yaml").write_text(settings, encoding="utf-8")
            listed = [(image.name, name, image.answer.content) for name, image in images.items()]
            write(pd.DataFrame(listed, columns=["task", "file", "address"]), draft / _LIST)
        (path / "images").mkdir(exist_ok=True)
