"""Transcripts, of a word up to a paragraph. The baseline is a vote on each word of the most typical text."""

from collections import Counter
from difflib import SequenceMatcher

from rapidfuzz.distance import Levenshtein

from ..projects import Marked, Plan, Project, log_uniform, marked_exactly
from .classes import commonest

LETTERS = list("etaoinshrdlucmfwyp")


def _marked(label, truth) -> Marked:
    """The credit is one less the word error rate."""
    edits = Levenshtein.distance(label.split(), truth)
    return marked_exactly(not edits)._replace(credit=max(1 - edits / len(truth), 0))


def _word_vote(answers: list) -> str:
    """Each text says what stands in place of each word of the most typical one, which also wins the ties."""
    counts = Counter(answers)
    typical = max(
        counts, key=lambda one: sum(n * _matched(one, other).ratio() for other, n in counts.items())
    )
    said = [[] for _ in typical.split()]
    for text in sorted(answers, key=typical.__ne__):
        here, words = [[] for _ in said], text.split()
        for _, start, end, first, last in _matched(typical, text).get_opcodes():
            for step, word in enumerate(words[first:last]):
                here[max(min(start + step, end - 1), 0)].append(word)
        for votes, given in zip(said, here, strict=True):
            votes.append(tuple(given))
    return " ".join(word for votes in said for word in commonest(votes)) or typical


def _matched(first: str, second: str) -> SequenceMatcher:
    return SequenceMatcher(None, first.split(), second.split(), autojunk=False)


def _respelt(rng, word: str) -> str:
    at = rng.integers(len(word))
    return word[:at] + rng.choice(LETTERS) + word[at + rng.integers(2) :]


def text(rng, most_tasks) -> Project:
    length = log_uniform(rng, 1, 40)
    plan = Plan.draw(rng, min(most_tasks, round(10_000 / length), 3000))
    lexicon = ["".join(rng.choice(LETTERS, rng.integers(2, 9))) for _ in range(rng.choice([50, 3000, 3000]))]
    traits = [str(plan), f"{length:.0f} words of {len(lexicon)}"]

    def phrase(n_words):
        return [lexicon[int(len(lexicon) ** u) - 1] for u in rng.random(n_words)]

    truth = [phrase(1 + rng.poisson(length - 1)) for _ in range(plan.n_tasks)]
    guesses, excuse = plan.guessers(rng, traits), phrase(3) if rng.random() < 0.5 else None
    error = log_uniform(rng, 0.01, 0.25) * rng.lognormal(0, rng.choice([0, 0.3, 0.7]), plan.n_workers)
    stops = rng.choice([0, 0, 0.1]) * rng.random(plan.n_workers)
    traits.append(f"errors {error.mean():.2f} ± {error.std():.2f}, stops early {stops.mean():.2f}")
    shared = str(rng.choice(["", "hard tasks", "shared mishearings", "a draft"], p=[0.45, 0.15, 0.25, 0.15]))
    traits += [shared] * bool(shared)
    hardness = rng.gamma(2, 1 / 2, plan.n_tasks) ** (shared == "hard tasks")
    # A trap is a word that people tend to get wrong in one and the same way.
    trapped, lure = error.mean() * (shared in ("shared mishearings", "a draft")), rng.uniform(0.2, 0.5)
    traps = [[_respelt(rng, word) if rng.random() < trapped else word for word in each] for each in truth]

    def answer(task, worker):
        if guesses[worker]:
            return " ".join(traps[task] if shared == "a draft" else excuse or phrase(len(truth[task])))
        typed, chance = [], min(error[worker] * hardness[task], 0.6)
        for word, trap, (lured, slip) in zip(
            truth[task], traps[task], rng.random((len(traps[task]), 2)), strict=True
        ):
            if slip < chance:
                slips = [[_respelt(rng, word)], phrase(1), [], [word, *phrase(1)]]
                typed += slips[rng.choice(4, p=[0.45, 0.25, 0.2, 0.1])]
            else:
                typed.append(trap if lured < lure else word)
        return " ".join((typed[: len(typed) // 2] if rng.random() < stops[worker] else typed) or phrase(1))

    frame = plan.votes(rng, answer, lambda given: len(given) % 4 > 0)
    options = {"options": dict(enumerate(map(" ".join, traps)))} if shared == "a draft" else {}
    return Project(frame, truth, _word_vote, _marked, options, traits, not shared, not guesses.any())


GENERATORS = {"text": text}
