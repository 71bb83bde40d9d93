"""The E-step of auto's model for many classes, which aggregation/workers/distractors.py describes.

Votes of task j are starts[j]:starts[j + 1], and its candidates, which are the classes that it got votes for,
are firsts[j]:firsts[j + 1]. Within a task, one more place after the candidates stands for all other classes.
"""

from libc.math cimport pow
from libc.stdint cimport int32_t, int64_t

import numpy as np

cdef double TINY = 1e-12
cdef double LARGEST_ODDS = 1e9
# A task with more votes counts as this many independent ones, which also keeps its products in range.
cdef double MOST_VOTES = 16


def distractor_pass(
    const int64_t[::1] starts,
    const int32_t[::1] worker,
    const int64_t[::1] candidate,
    const int64_t[::1] firsts,
    const int64_t[::1] gold,
    const double[::1] prior,
    const double[::1] errors,
    const double[::1] odds,
    const double[:, ::1] miss,
    const double[::1] shares,
):
    """Compute the posteriors of the true class and of the task's type.

    `prior` and `errors` are each candidate's prior probabilities of being the true class and the distractor.
    `odds` are each vote's odds against being a guess, if it is right. Tasks are of several types, with these
    `shares` and rates of `miss` (workers x types). `gold` is the position of a task's known class, or -1.

    Returns three posteriors. By candidate: that it is the true class. By task: that of each type. By vote:
    that it is no guess, that it is no guess on a task of the first type, and that it is a near miss on such a
    task.
    """
    cdef Py_ssize_t j, n, c, t, m, first, T = shares.shape[0], width = np.diff(firsts).max() + 1
    found = np.zeros(prior.shape[0]), np.zeros((gold.shape[0], T)), np.zeros((3, worker.shape[0]))
    cdef double[::1] belief = found[0], other_true = np.empty(width), other_near = np.empty(width)
    cdef double[:, ::1] types = found[1], by_vote = found[2]
    cdef double[:, ::1] true = np.empty((T, width)), near = np.empty((T, width))
    cdef double power, total, right, wrong, both, rest_true, rest_near
    with nogil:
        for j in range(gold.shape[0]):
            first, m = firsts[j], firsts[j + 1] - firsts[j]
            power, total, rest_true, rest_near = MOST_VOTES / (starts[j + 1] - starts[j]), 0, 1, 1
            for c in range(m):
                rest_true, rest_near = rest_true - prior[first + c], rest_near - errors[first + c]
            for t in range(T):
                for c in range(m):
                    true[t, c], near[t, c] = prior[first + c], errors[first + c]
                true[t, m], near[t, m] = max(rest_true, TINY), max(rest_near, TINY)
                for n in range(starts[j], starts[j + 1]):
                    both = min(odds[n], LARGEST_ODDS)
                    right, wrong = 1 + both * (1 - miss[worker[n], t]), 1 + both * miss[worker[n], t]
                    true[t, candidate[n] - first] *= right if power >= 1 else pow(right, power)
                    near[t, candidate[n] - first] *= wrong if power >= 1 else pow(wrong, power)
                if gold[j] >= 0:
                    for c in range(m + 1):
                        true[t, c] *= c == gold[j]
                _sum_others(&true[t, 0], &other_true[0], m)
                _sum_others(&near[t, 0], &other_near[0], m)
                for c in range(m + 1):
                    true[t, c] *= shares[t] * other_near[c]
                    near[t, c] *= shares[t] * other_true[c]
                    types[j, t] += true[t, c]
                total += types[j, t]
            total = 1 / total
            for t in range(T):
                types[j, t] *= total
                for c in range(m):
                    belief[first + c] += true[t, c] * total
                for n in range(starts[j], starts[j + 1]):
                    both, c = min(odds[n], LARGEST_ODDS), candidate[n] - first
                    right, wrong = both * (1 - miss[worker[n], t]), both * miss[worker[n], t]
                    right *= true[t, c] * total / (1 + right)
                    wrong *= near[t, c] * total / (1 + wrong)
                    by_vote[0, n] += right + wrong
                    if t == 0:
                        by_vote[1, n], by_vote[2, n] = right + wrong, wrong
    return found


cdef inline void _sum_others(const double* values, double* others, Py_ssize_t m) noexcept nogil:
    """For each of m candidates, the sum of all other places; and for the last place, the sum of all.

    Nothing is subtracted, since one value may be far larger than the rest.
    """
    cdef Py_ssize_t c
    cdef double before = 0, after = values[m]
    for c in range(m):
        others[c], before = before, before + values[c]
    others[m] = before + after
    for c in range(m - 1, -1, -1):
        others[c], after = others[c] + after, after + values[c]
