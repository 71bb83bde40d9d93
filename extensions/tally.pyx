"""Counting votes, and reading shares and winners off scores. NumPy is slow along such short rows."""

from libc.math cimport fabs
from libc.stdint cimport int32_t, int64_t

import numpy as np

cdef double TIE = 1e-12


def vote_shares(
    const int64_t[::1] starts, const int32_t[::1] label, Py_ssize_t n_classes
):
    """Each class's share of each task's votes, tasks x classes. A task with no votes gets zeros."""
    cdef Py_ssize_t j, n, c
    result = np.zeros((starts.shape[0] - 1, n_classes))
    cdef double[:, ::1] shares = result
    with nogil:
        for j in range(shares.shape[0]):
            for n in range(starts[j], starts[j + 1]):
                shares[j, label[n]] += 1
            if starts[j + 1] > starts[j]:
                for c in range(n_classes):
                    shares[j, c] /= starts[j + 1] - starts[j]
    return result


def row_shares(const double[:, ::1] values):
    """Each row, scaled to sum to 1."""
    cdef Py_ssize_t j, c
    result = np.empty((values.shape[0], values.shape[1]))
    cdef double[:, ::1] shares = result
    cdef double total
    with nogil:
        for j in range(values.shape[0]):
            total = 0
            for c in range(values.shape[1]):
                total += values[j, c]
            for c in range(values.shape[1]):
                shares[j, c] = values[j, c] / total
    return result


def column_sums(const double[:, ::1] values):
    cdef Py_ssize_t j, c
    result = np.zeros(values.shape[1])
    cdef double[::1] sums = result
    with nogil:
        for j in range(values.shape[0]):
            for c in range(values.shape[1]):
                sums[c] += values[j, c]
    return result


def winners(const double[:, ::1] scores):
    """Per row: the first class within a relative 1e-12 of the best, its score, and whether others are too."""
    cdef Py_ssize_t j, c, first, count
    cdef double best
    cdef bint near
    labels = np.empty(scores.shape[0], np.int32)
    best_scores = np.empty(scores.shape[0])
    ties = np.empty(scores.shape[0], np.uint8)
    cdef int32_t[::1] label = labels
    cdef double[::1] score = best_scores
    cdef unsigned char[::1] tied = ties
    with nogil:
        for j in range(scores.shape[0]):
            best = scores[j, 0]
            for c in range(1, scores.shape[1]):
                best = max(best, scores[j, c])
            best -= TIE * fabs(best)
            first = count = 0
            for c in range(scores.shape[1] - 1, -1, -1):
                near = scores[j, c] >= best
                first = c if near else first
                count += near
            label[j] = first
            score[j] = scores[j, first]
            tied[j] = count > 1
    return labels, best_scores, ties.view(np.bool_)


def matching_votes(
    const int64_t[::1] starts,
    const int32_t[::1] worker,
    const int32_t[::1] label,
    Py_ssize_t n_workers,
    Py_ssize_t n_classes,
):
    """Workers x classes: when the worker gave this answer, how many votes on those tasks said the same."""
    cdef Py_ssize_t j, n
    result = np.zeros((n_workers, n_classes), np.int64)
    cdef int64_t[:, ::1] matches = result
    cdef int64_t[::1] tally = np.zeros(n_classes, np.int64)
    with nogil:
        for j in range(starts.shape[0] - 1):
            for n in range(starts[j], starts[j + 1]):
                tally[label[n]] += 1
            for n in range(starts[j], starts[j + 1]):
                matches[worker[n], label[n]] += tally[label[n]]
            for n in range(starts[j], starts[j + 1]):
                tally[label[n]] = 0
    return result
