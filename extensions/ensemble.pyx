"""The passes of auto's models. Each judges a task's workers by their other tasks alone.

Votes of task j are starts[j]:starts[j + 1]. A pass writes each task's `belief` (tasks x classes), which
ignores the task's own gold, and its `fit`, the log of the chance of its votes. `share` is what the task last
added to the counts: its belief, narrowed by gold. `tilt` multiplies the chance of each class on each task.
"""

from libc.math cimport log
from libc.stdint cimport int32_t, int64_t
from posterior cimport leave_logs

import numpy as np

cdef enum:
    BLOCK = 12  # so many factors, each within TINY..1/TINY, multiply without leaving the range of a double

cdef double TINY = 1e-20


def subtype_pass(
    const int64_t[::1] starts,
    const int32_t[::1] worker,
    const int32_t[::1] label,
    const int32_t[::1] gold,
    const double[:, :] tilt,
    const double[:, :, ::1] table,
    const double[:, ::1] sizes,
    const double[::1] prior,
    double[:, ::1] share,
    double[:, ::1] belief,
    double[::1] fit,
    double[:, :, ::1] counts,
):
    """Tasks fall into states, equally many for each class, and a worker has a row of answers for each state.

    `table` (worker, answer, state) and `prior` hold imagined and seen counts together, and `sizes` is the
    table summed over answers. The new shares are added to `counts`.
    """
    cdef Py_ssize_t j, n, s, c, first, last, S = prior.shape[0], K = belief.shape[1], G = S // K
    cdef double[:, ::1] scratch = np.empty((3, S))
    cdef double* q = &scratch[0, 0]
    cdef double* norm = &scratch[1, 0]
    cdef double* logs = &scratch[2, 0]
    cdef double* own
    cdef double* out
    cdef const double* row
    cdef const double* size
    cdef double total, scale, expected
    with nogil:
        for j in range(gold.shape[0]):
            own, first, last, total, expected = &share[j, 0], starts[j], starts[j + 1], 0, 0
            for c in range(K):
                for s in range(c * G, c * G + G):
                    q[s], norm[s], logs[s] = (prior[s] - own[s]) * tilt[j, c], 1, 0
                    expected += q[s]
            for n in range(first, last):
                row, size = &table[worker[n], label[n], 0], &sizes[worker[n], 0]
                for s in range(S):
                    q[s] *= max(row[s] - own[s], TINY)
                    norm[s] *= size[s] - own[s]
                if (n - first) % BLOCK == BLOCK - 1:
                    for s in range(S):
                        logs[s] += log(q[s] / norm[s])
                        q[s] = norm[s] = 1
            for s in range(S):
                q[s] /= norm[s]
            scale = _join(q, logs, S) if last - first >= BLOCK else 0
            for s in range(S):
                total += q[s]
            fit[j] = scale + log(total / expected)
            for c in range(K):
                belief[j, c] = 0
                for s in range(c * G, c * G + G):
                    q[s] /= total
                    belief[j, c] += q[s]
            if gold[j] >= 0:
                total = belief[j, gold[j]] + G * TINY
                for s in range(S):
                    q[s] = (q[s] + TINY) / total if s // G == gold[j] else 0
            for s in range(S):
                own[s] = q[s]
            for n in range(first, last):
                out = &counts[worker[n], label[n], 0]
                for s in range(S):
                    out[s] += q[s]


def knowing_pass(
    const int64_t[::1] starts,
    const int32_t[::1] worker,
    const int32_t[::1] label,
    const int32_t[::1] gold,
    const double[:, :] tilt,
    const double[::1] knows,
    const double[::1] tries,
    const double[:, ::1] habit,
    const double[::1] guesses,
    const double[::1] prior,
    double[::1] known,
    double[:, ::1] share,
    double[:, ::1] belief,
    double[::1] fit,
    double[:, ::1] counts,
):
    """A worker knows the answer `knows` times in `tries`, and else gives each answer `habit` in `guesses`.

    All four hold imagined and seen counts together. `known` is what each vote last added to `counts`
    (worker, answer): the chance that it was no guess.
    """
    cdef Py_ssize_t j, n, c, w, first, last, K = prior.shape[0]
    cdef double[:, ::1] scratch = np.empty((2, K))
    cdef double* q = &scratch[0, 0]
    cdef double* logs = &scratch[1, 0]
    cdef double total, expected, scale, common, knowing, guess, guessed, boost
    with nogil:
        for j in range(gold.shape[0]):
            first, last, total, expected, scale, common = starts[j], starts[j + 1], 0, 0, 0, 1
            for c in range(K):
                q[c], logs[c] = (prior[c] - share[j, c]) * tilt[j, c], 0
                expected += q[c]
            for n in range(first, last):
                w, guessed = worker[n], 1 - known[n]
                knowing = (knows[w] - known[n]) / (tries[w] - 1)
                guess = max((1 - knowing) * (habit[w, label[n]] - guessed) / (guesses[w] - guessed), TINY)
                boost = 1 + knowing / guess
                known[n] = 1 - 1 / boost  # if the vote is right
                if last - first >= BLOCK:
                    logs[label[n]] += log(boost)
                    scale += log(guess)
                else:
                    q[label[n]] *= boost
                    common *= guess
            if last - first >= BLOCK:
                scale += _join(q, logs, K)
            for c in range(K):
                total += q[c]
            fit[j] = scale + log(total * common / expected)
            for c in range(K):
                belief[j, c] = q[c] / total
            for c in range(K):
                share[j, c] = belief[j, c] if gold[j] < 0 else c == gold[j]
            for n in range(first, last):
                known[n] *= share[j, label[n]]
                counts[worker[n], label[n]] += known[n]


cdef inline double _join(double* q, const double* logs, Py_ssize_t size) noexcept nogil:
    """Multiply q by exp(logs), scaled down. Returns the log of the scale."""
    cdef Py_ssize_t s
    for s in range(size):
        q[s] = log(q[s]) + logs[s]
    return leave_logs(q, size)
