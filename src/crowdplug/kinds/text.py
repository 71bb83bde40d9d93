"""Free text, such as a transcript or a caption. Texts are compared by their words, whatever their case."""

import copy
import re
import unicodedata
import zlib
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cache
from itertools import combinations
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from .._core.arrays import Codes, Floats
from ..errors import InputError
from .base import COLLECTIONS, Json, Kind, Rename, is_blank
from .structures import Simulated

if TYPE_CHECKING:
    from regex import Pattern

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー]"
_LETTERS = rf"[[\p{{L}}\p{{N}}\p{{M}}]--{_UNSPACED}]+"
_SINGLE = r"(?=[\p{L}\p{N}\p{S}%&#@])\X"
_WORD = r"({0}(?:(?:['\u2019\u200c\u200d]|(?<=\d)[-.,:/](?=\d)){0})*|(?<!\w)-\d+(?:[.,]\d+)*|{1})"
"""A word with its apostrophes, a number or a date with its marks, a symbol, or one character of a script
without spaces."""
_ASCII_WORD = re.compile(_WORD.format("[A-Za-z0-9]+", "[$+<=>^`|~%&#@]"))

MOST_TASKS, MOST_VOTES, MOST_WORDS = 200, 4, 24
"""How much of the votes is looked at to tell paraphrases from transcripts."""
MOVED = 0.035
"""Transcripts hardly ever move a word. Of the words that two paraphrases don't align, more than this share
are in both."""
ALIKE = 0.5
"""Of all pairs of transcripts, at least a quarter have this share of their letters in common."""
_SYLLABLES = [first + second for first in "bdklmnprst" for second in "aeiou"]


class Text(Simulated[str]):
    """Whether the answers are `paraphrased`, and not attempts at one wording, is learnt from the votes."""

    name = "text"
    summary = "transcripts, translations and the like"
    default_method = "text"
    baseline_method = "rover"
    samples = ("The kettle is on.", "The cattle is in.")
    categorical = False
    ordered = False
    numeric = False
    nested = False
    has_classes = False
    graded = True
    prefilled = True
    questions = None
    score_name = "accuracy"
    coefficients = ("similarity",)

    paraphrased = False

    def read(self, value: object) -> str | None:
        if not isinstance(value, str):
            if isinstance(value, (*COLLECTIONS, dict, bytes)):
                raise InputError(f"Can't read {value!r:.200} as {self}. Give each answer as one string.")
            if is_blank(value):
                return None
            value = str(int(value) if isinstance(value, float) and value.is_integer() else value)
        return unicodedata.normalize("NFC", value.replace("\r\n", "\n").strip()) or None

    def write(self, answer: str) -> Json:
        return answer

    def show(self, answer: str) -> str:
        return answer

    def classes_of(self, answer: str) -> Iterable[Hashable]:
        return ()

    def renamed(self, answer: str, rename: Rename) -> str:
        return answer

    def similarity(self, first: str, second: str) -> float:
        """One less the edits of whole words that turn one into the other, as a share of the longer."""
        return float(self.similarities(np.array([first], object), np.array([second], object))[0])

    def similarities(self, first: np.ndarray, second: np.ndarray) -> Floats:
        codes, texts = pd.factorize(np.concatenate([first, second]))
        number: dict[str, int] = defaultdict(lambda: len(number))
        numbered = [[number[word] for word in words(text)] for text in texts]
        pairs = zip(codes[: len(first)].tolist(), codes[len(first) :].tolist(), strict=True)
        return np.array([closeness(numbered[a], numbered[b]) for a, b in pairs], np.float64)

    def scaled_to(self, task: Codes, answers: np.ndarray) -> Self:
        scaled = copy.copy(self)
        scaled.paraphrased = _are_paraphrases(_sample(task, answers))
        return scaled

    def random_answer(self, rng: np.random.Generator) -> str:
        return " ".join(_random_word(rng) for _ in range(rng.integers(6, 15))).capitalize() + "."

    def random_vote(self, truth: str, accuracy: float, rng: np.random.Generator) -> str:
        """A word that goes wrong is mistyped, taken for another, left out, or followed by one too many."""
        given = []
        for word in truth.rstrip(".").lower().split():
            if rng.random() < accuracy:
                given.append(word)
                continue
            other, at = _random_word(rng), rng.integers(len(word))
            given += [[word[:at] + other[1] + word[at + 1 :]], [other], [], [word, other]][rng.integers(4)]
        return " ".join(given or [_random_word(rng)]).capitalize() + "."


def is_paraphrased(kind: Kind) -> bool:
    return isinstance(kind, Text) and kind.paraphrased


@cache
def _word_pattern() -> "Pattern[str]":
    import regex

    return regex.compile(_WORD.format(_LETTERS, _SINGLE), regex.VERSION1)


def pieces(text: str) -> list[str]:
    """The text, cut so that every second piece is a word. Punctuation that stands alone is one word."""
    found = (_ASCII_WORD if text.isascii() else _word_pattern()).split(text)
    return found if len(found) > 1 else ["", text, ""]


def plain(word: str) -> str:
    """The form in which words are compared."""
    return unicodedata.normalize("NFKC", word).casefold().replace("\u2019", "'")


def words(text: str) -> list[str]:
    return list(map(plain, pieces(text)[1::2]))


def closeness(first: Sequence[Hashable], second: Sequence[Hashable]) -> float:
    from rapidfuzz.distance import Levenshtein

    # The hint makes the work follow the number of edits, and not the square of the length.
    return 1 - Levenshtein.distance(first, second, score_hint=32) / max(len(first), len(second))


def _sample(task: Codes, answers: np.ndarray) -> list[list[list[str]]]:
    """The start of a few answers to a few tasks, chosen by what they say, so that names settle nothing."""
    marks = np.fromiter(
        (zlib.crc32(text.encode(errors="replace")) for text in answers), np.int64, len(answers)
    )
    order, count = np.lexsort((marks, task)), np.bincount(task)
    shared = np.flatnonzero(count > 1)
    chosen = shared[np.argsort(np.bincount(task, marks)[shared] % 2**32, kind="stable")[:MOST_TASKS]]
    firsts = (count.cumsum() - count)[chosen]
    own = (
        order[first : first + n : -(-n // MOST_VOTES)] for first, n in zip(firsts, count[chosen], strict=True)
    )
    return [[words(text[: 20 * MOST_WORDS])[:MOST_WORDS] for text in answers[rows]] for rows in own]


def _are_paraphrases(tasks: list[list[list[str]]]) -> bool:
    """They have their words in another order, or little in common. In doubt, answers are left whole."""
    from rapidfuzz.distance import LCSseq, Levenshtein

    alike, left_over = [], []
    task = [number for number, own in enumerate(tasks) for _ in combinations(own, 2)]
    for first, second in (pair for own in tasks for pair in combinations(own, 2)):
        alike.append(Levenshtein.normalized_similarity(" ".join(first), " ".join(second)))
        edits = LCSseq.editops(first, second)
        left_over.append(
            (
                Counter(first[edit.src_pos] for edit in edits if edit.tag == "delete"),
                Counter(second[edit.dest_pos] for edit in edits if edit.tag == "insert"),
            )
        )
    if not alike:
        return False
    moved = sum((one & other).total() for one, other in left_over)
    # Common words are left over on both sides by chance too, as often as in two tasks with as many to spare.
    sizes = [min(one.total(), other.total()) for one, other in left_over]
    by_size = np.argsort(sizes, kind="stable")
    strangers = [(a, b) for a, b in zip(by_size, by_size[6:], strict=False) if task[a] != task[b]]
    moved -= sum((left_over[a][0] & left_over[b][1]).total() for a, b in strangers)
    unaligned = sum(sizes)
    is_reordered = moved > MOVED * (unaligned + 10) + 0.5 and np.mean(alike) < 0.9
    return bool(is_reordered or np.quantile(alike, 0.75) < ALIKE + 0.15 / len(tasks) ** 0.5)


def _random_word(rng: np.random.Generator) -> str:
    """A few words are common and most are rare, as in a language."""
    rank = int(5000 ** rng.random())
    return _SYLLABLES[rank % 50] + (_SYLLABLES[rank // 50 % 50] if rank > 20 else "") + "n" * (rank > 2500)
