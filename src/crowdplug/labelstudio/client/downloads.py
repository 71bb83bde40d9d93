"""A live project as a file in Label Studio's JSON export format, fetched page by page."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from ... import files
from ...jobs import Location
from ..model.tasks import Json
from ..progress import Report
from .mirror import FIELDS, Mirror


def write_export(mirror: Mirror, path: Location, progress: Report) -> dict[str, int]:
    path, counts = Path(path), {"tasks": 0, "annotations": 0}
    is_stream = str(path) == files.STANDARD or (path.exists() and not path.is_file())
    with files.whole(path, None if is_stream else path.with_suffix(".xml")) as (draft, config):
        with draft.open("w", encoding="utf-8") as file:
            file.write("[")
            for task in _tasks(mirror, progress):
                file.write(("," if counts["tasks"] else "") + "\n" + json.dumps(task))
                counts["tasks"] += 1
                counts["annotations"] += sum(not each["was_cancelled"] for each in task["annotations"])
            file.write("\n]\n")
        if config:
            config.write_text(mirror.server.get(f"projects/{mirror.id}/")["label_config"], encoding="utf-8")
    return counts


def _tasks(mirror: Mirror, progress: Report) -> Iterator[Json]:
    emails: dict[str, str] = {}
    predictions = defaultdict(list)
    for row in mirror.list_predictions():
        predictions[row["task"]].append(row)
    for task in mirror.rows(f"{FIELDS},created_at,inner_id,meta,project,task", progress=progress):
        for annotation in task["annotations"]:
            if (user := annotation["completed_by"]) is not None:
                if str(user) not in emails:
                    emails |= {str(user): ""} | mirror.emails()
                annotation["completed_by"] = {"id": user, "email": emails[str(user)]}
        editor = task["updated_by"][0]["user_id"] if task["updated_by"] else None
        yield task | {"updated_by": editor, "predictions": predictions[task["id"]]}
