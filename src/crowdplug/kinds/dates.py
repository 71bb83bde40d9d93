"""A date, a time of day or both, as text. Two answers agree if they are written alike."""

import datetime
from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from ..errors import InputError
from .base import Json, Rename, is_blank
from .classes import NOMINAL
from .structures import Simulated


class Dates(Simulated[str]):
    name = "dates"
    summary = "a date or a time"
    default_method = "dates"
    baseline_method = "commonest"
    samples = ("2024-03-09", "2024-09-03")
    categorical = False
    ordered = False
    numeric = False
    nested = False
    has_classes = False
    graded = False
    questions = None
    score_name = "accuracy"
    coefficients = NOMINAL

    def read(self, value: object) -> str | None:
        if is_blank(value):
            return None
        if isinstance(value, np.datetime64):
            value = pd.Timestamp(value)
        if isinstance(value, datetime.date | datetime.time):
            return value.isoformat().removesuffix("T00:00:00")
        if isinstance(value, str | int | np.integer):
            return str(value).strip()
        raise InputError(
            f"Can't read {value!r:.200} as {self}. Write it like 2024-03-09 or 2024-03-09T14:30."
        )

    def write(self, answer: str) -> Json:
        return answer

    def show(self, answer: str) -> str:
        return answer

    def classes_of(self, answer: str) -> Iterable[Hashable]:
        return ()

    def renamed(self, answer: str, rename: Rename) -> str:
        return answer

    def random_answer(self, rng: np.random.Generator) -> str:
        return str(np.datetime64("2020-01-01") + rng.integers(2000))

    def random_vote(self, truth: str, accuracy: float, rng: np.random.Generator) -> str:
        """A slip is a day, a week, a month or a year off."""
        if rng.random() < accuracy:
            return truth
        return str(np.datetime64(truth) + rng.choice([-1, 1]) * rng.choice([1, 7, 31, 365]))
