"""Peak memory of `crowdplug aggregate` on a large JSON export of simulated annotations.

python -m benchmarks.large_export [--gigabytes 1] [--text-length 300]
"""

import argparse
import json
import random
import resource
import subprocess
import sys
import tempfile
import uuid
from itertools import count
from pathlib import Path

CLASSES = ["Positive", "Neutral", "Negative"]
CONFIG = Path(__file__).parents[1] / "examples" / "reviews.xml"


def annotation(rng: random.Random, id: int, task: int, user: int, label: str) -> dict:
    """With every field that Label Studio 1.23 exports."""
    time = f"2026-03-{1 + id % 28:02}T11:49:24.{rng.randrange(10**6):06}Z"
    item = {
        "id": f"{rng.getrandbits(40):010x}",
        "from_name": "sentiment",
        "to_name": "text",
        "type": "choices",
    }
    return {
        "id": id,
        "completed_by": user,
        "result": [item | {"value": {"choices": [label]}, "origin": "manual"}],
        **dict.fromkeys(["was_cancelled", "ground_truth", "bulk_created"], False),
        **dict.fromkeys(["created_at", "updated_at"], time),
        **dict.fromkeys(["draft_created_at", "import_id", "last_action", "last_created_by"]),
        **dict.fromkeys(["parent_prediction", "parent_annotation"]),
        "lead_time": round(rng.uniform(1, 30), 3),
        "prediction": {},
        "result_count": 1,
        "unique_id": str(uuid.UUID(int=rng.getrandbits(128))),
        "task": task,
        "project": 1,
        "updated_by": user,
    }


def write_export(path: Path, size: float, text_length: int) -> tuple[int, int]:
    rng, ids, written = random.Random(0), count(1), 0
    words = ["".join(rng.choices("etaoinshrdlucmfwyp", k=rng.randint(2, 8))) for _ in range(20_000)]
    with path.open("w") as file:
        for task in count(1):
            truth = rng.choice(CLASSES)
            labels = {
                user: truth if rng.random() < 0.7 else rng.choice(CLASSES)
                for user in rng.sample(range(1, 500), 5)
            }
            row = {
                "id": task,
                "annotations": [annotation(rng, next(ids), task, *vote) for vote in labels.items()],
                "data": {"text": " ".join(rng.choices(words, k=text_length // 6))},
                "project": 1,
            }
            written += file.write(("," if written else "[") + json.dumps(row, separators=(",", ":")))
            if written >= size:
                break
        file.write("]")
    return task, next(ids) - 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=1)
    parser.add_argument("--text-length", type=int, default=300, help="characters of text in a task")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        export = Path(folder, "export.json")
        tasks, annotations = write_export(export, options.gigabytes * 1e9, options.text_length)
        command = [Path(sys.executable).with_name("crowdplug"), "aggregate", export, "--config", CONFIG]
        subprocess.run([*command, "-o", Path(folder, "labels.csv")], check=True)
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        print(f"{export.stat().st_size / 1e9:.2f} GB, {tasks:,} tasks, {annotations:,} annotations:", end=" ")
        print(f"peak memory {peak / 1e9:.2f} GB, {used.ru_utime + used.ru_stime:.0f} CPU seconds.")


if __name__ == "__main__":
    main()
