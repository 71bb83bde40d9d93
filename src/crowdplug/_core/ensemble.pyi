from .arrays import Codes, Counts, Floats

def subtype_pass(
    starts: Counts,
    worker: Codes,
    label: Codes,
    gold: Codes,
    tilt: Floats,
    table: Floats,
    sizes: Floats,
    prior: Floats,
    share: Floats,
    belief: Floats,
    fit: Floats,
    counts: Floats,
) -> None: ...
def knowing_pass(
    starts: Counts,
    worker: Codes,
    label: Codes,
    gold: Codes,
    tilt: Floats,
    knows: Floats,
    tries: Floats,
    habit: Floats,
    guesses: Floats,
    prior: Floats,
    known: Floats,
    share: Floats,
    belief: Floats,
    fit: Floats,
    counts: Floats,
) -> None: ...
