import pandas as pd


def votes_of(**tasks):
    """votes_of(t1="aab") has workers w1, w2 and w3 say a, a and b on t1."""
    rows = [(task, f"w{i}", label) for task, labels in tasks.items() for i, label in enumerate(labels, 1)]
    return pd.DataFrame(rows, columns=["task", "worker", "label"])


def base():
    return votes_of(t1="aab", t2="bbb", t3="aaa")


def with_rows(frame, *rows):
    return pd.concat([frame, pd.DataFrame(rows, columns=frame.columns)], ignore_index=True)


def accuracy(labels, truth):
    return 100 * (labels.reindex(truth.index) == truth).mean()
