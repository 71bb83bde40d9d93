from .arrays import Codes, Counts, Floats

def source_pass(
    starts: Counts,
    worker: Codes,
    label: Codes,
    gold: Codes,
    prior: Floats,
    factors: Floats,
    faithful: float,
    records: Floats,
    habit: Floats,
    ways: Floats,
    belief: Floats,
) -> tuple[float, float, Floats, Floats, Floats]: ...
