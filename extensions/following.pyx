"""The E-step of the model in which some workers repeat one source."""

from libc.math cimport exp, log, log1p
from libc.stdint cimport int32_t, int64_t

import numpy as np

cdef enum:
    SHORT = 8  # so many votes multiply without leaving the range of a double

cdef double LARGEST_LOG = 300


def source_pass(
    const int64_t[::1] starts,
    const int32_t[::1] label,
    const double[:, ::1] prior,
    double faithful,
    const double[::1] follow,
    const double[::1] know,
    const double[::1] guess,
    double[:, ::1] belief,
    double[::1] copied,
    double[::1] known,
):
    """A vote has the chance `guess`, plus `follow` if it is the source's answer, plus `know` if it is the
    truth. The source gives the truth with the chance `faithful`, and otherwise any class.

    Writes each task's `belief` in the truth, and each vote's chance of being `copied` and of being `known`.
    Returns the log chance of the votes, and the expected number of tasks on which the source was faithful.
    """
    cdef Py_ssize_t j, n, c, K = prior.shape[1]
    cdef double[:, ::1] scratch = np.empty((5, K))
    # How much likelier the votes are if a class is the truth alone, the source's answer alone, or both.
    cdef double* truth = &scratch[0, 0]
    cdef double* source = &scratch[1, 0]
    cdef double* both = &scratch[2, 0]
    cdef double* other_truths = &scratch[3, 0]
    cdef double* other_sources = &scratch[4, 0]
    cdef double stray = (1 - faithful) / K, fit = 0, n_faithful = 0, scale, total, agreed, guesses, share
    with nogil:
        for j in range(prior.shape[0]):
            scale, total, agreed, guesses = 1, 0, 0, 1
            if starts[j + 1] - starts[j] <= SHORT:
                for c in range(K):
                    truth[c] = source[c] = both[c] = 1
                for n in range(starts[j], starts[j + 1]):
                    truth[label[n]] *= 1 + know[n] / guess[n]
                    source[label[n]] *= 1 + follow[n] / guess[n]
                    both[label[n]] *= 1 + (know[n] + follow[n]) / guess[n]
                    guesses *= guess[n]
            else:
                for c in range(K):
                    truth[c] = source[c] = both[c] = 0
                for n in range(starts[j], starts[j + 1]):
                    truth[label[n]] += log1p(know[n] / guess[n])
                    source[label[n]] += log1p(follow[n] / guess[n])
                    both[label[n]] += log1p((know[n] + follow[n]) / guess[n])
                    fit += log(guess[n])
                # A task with very many votes is settled anyway, so it is scaled down to stay in range.
                for c in range(K):
                    scale = min(scale, LARGEST_LOG / max(both[c], LARGEST_LOG))
                for c in range(3 * K):
                    truth[c] = exp(truth[c] * scale)  # the three rows are adjacent
            for c in range(K):
                truth[c] *= prior[j, c]
                both[c] *= prior[j, c] * (faithful + stray)
            _sum_of_others(truth, other_truths, K)
            _sum_of_others(source, other_sources, K)
            for c in range(K):
                truth[c] *= stray * other_sources[c]
                source[c] *= stray * other_truths[c]
                agreed += both[c]
                total += both[c] + truth[c]
            for c in range(K):
                belief[j, c] = (both[c] + truth[c]) / total
            for n in range(starts[j], starts[j + 1]):
                share = both[label[n]] / (guess[n] + know[n] + follow[n])
                copied[n] = follow[n] * (share + source[label[n]] / (guess[n] + follow[n])) / total
                known[n] = know[n] * (share + truth[label[n]] / (guess[n] + know[n])) / total
            fit += log(total * guesses) / scale
            n_faithful += agreed / total
    return fit, n_faithful * faithful / (faithful + stray)


cdef inline void _sum_of_others(const double* row, double* others, Py_ssize_t size) noexcept nogil:
    """For each cell, the rest of the row. Subtracting from the sum would lose it beside a large cell."""
    cdef Py_ssize_t c
    cdef double before = 0, after = 0
    for c in range(size):
        others[c] = before
        before += row[c]
    for c in range(size - 1, -1, -1):
        others[c] += after
        after += row[c]
