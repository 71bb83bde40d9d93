"""The alignment kernel against a plain twin."""

from collections import Counter

import numpy as np
import pytest

from crowdplug._core.alignment import align

GAP, ALIKE, UNLIKE = 16, 8, 24


def twin(texts, copies, places, spelling, reach):
    """One task. A slot is its place, its words with their copies, and its tokens."""
    n_bits = np.bitwise_count(spelling).astype(int)
    shared = 2 * np.bitwise_count(spelling[:, None] & spelling).astype(int)
    unlike = (UNLIKE - (UNLIKE - ALIKE) * shared // (n_bits[:, None] + n_bits)) * (1 - np.eye(len(spelling)))
    line, total = [], 0
    for text, (words, own, weight) in enumerate(zip(texts, places, copies, strict=True)):
        slot_places = np.array([place for place, _, _ in line])
        cost = np.full((len(words) + 1, len(line) + 1), np.inf)
        moves, low, high = {}, 0, 0
        for i in range(len(words) + 1):
            low = max(low, min(high, (slot_places < own[i - 1] - reach).sum())) if i else 0
            high = max(high, (slot_places <= own[i] + reach).sum()) if i < len(words) else len(line)
            for j in range(low, high + 1):
                filled = line[j - 1][1] if j else Counter()
                ways = [(0, 0, 0)] if i == j == 0 else []
                ways += [(cost[i, j - 1] + GAP * filled.total(), 0, 1)] if j else []
                ways += [(cost[i - 1, j] + GAP * total, 1, 0)] if i else []
                if i and j:
                    differs = sum(count * unlike[words[i - 1], word] for word, count in filled.items())
                    ways.append((cost[i - 1, j - 1] + GAP * (total - filled.total()) + differs, 1, 1))
                cost[i, j], *moves[i, j] = min(ways, key=lambda way: way[0])
        i, j, joined, new = len(words), len(line), [], []
        while i:
            up, left = moves[i, j]
            i, j = i - up, j - left
            if up:
                (joined if left else new).insert(0, (i, line[j] if left else j))
        for added, (i, j) in enumerate(new if weight else []):
            at = j + added
            place = max(own[i], line[at - 1][0] if at else 0)
            line.insert(at, (min(place, line[at][0]) if at < len(line) else place, Counter(), []))
            joined.append((i, line[at]))
        for i, (_, filled, tokens) in joined:
            filled[words[i]] += weight
            tokens.append((text, i))
        total += weight
    slot = {token: at for at, (_, _, tokens) in enumerate(line) for token in tokens}
    return [slot.get((text, i), -1) for text, words in enumerate(texts) for i in range(len(words))], len(line)


@pytest.mark.parametrize("reach", [0, 2, 100])
@pytest.mark.parametrize("seed", range(4))
def test_the_kernel_aligns_as_its_twin_does(seed, reach):
    rng = np.random.default_rng(seed)
    spelling = rng.integers(1, 2**63, 7).astype(np.uint64) | np.uint64(2**63)
    tasks = [[rng.integers(7, size=rng.integers(1, 12)) for _ in range(n)] for n in (1, 5, 3, 6)]
    copies = [[3, *rng.integers(3, size=len(texts) - 1)] for texts in tasks]
    places = [[np.sort(rng.integers(12, size=len(words))) for words in texts] for texts in tasks]
    texts = [words for own in tasks for words in own]
    slots, sizes = align(
        np.cumsum([0, *map(len, tasks)]),
        np.cumsum([0, *map(len, texts)]),
        np.concatenate(copies),
        np.concatenate(texts).astype(np.int32),
        np.concatenate([each for own in places for each in own]).astype(np.int32),
        spelling,
        reach,
    )
    wanted = [twin(*task, spelling, reach) for task in zip(tasks, copies, places, strict=True)]
    assert slots.tolist() == [slot for own, _ in wanted for slot in own]
    assert sizes.tolist() == [size for _, size in wanted]
