"""Turning rows into votes grouped by task."""

from libc.stdint cimport int32_t, int64_t
from libc.stdlib cimport qsort

import numpy as np

cdef enum:
    SHORT_TASK = 48  # insertion sort wins up to about here


cdef int _compare(const void* left, const void* right) noexcept nogil:
    cdef int64_t a = (<const int64_t*> left)[0], b = (<const int64_t*> right)[0]
    return (a > b) - (a < b)


cdef inline void _sort(int64_t[::1] keys, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
    cdef Py_ssize_t i, j
    cdef int64_t key
    if last - first > SHORT_TASK:
        qsort(&keys[first], last - first, sizeof(int64_t), _compare)
        return
    for i in range(first + 1, last):
        key = keys[i]
        j = i
        while j > first and keys[j - 1] > key:
            keys[j] = keys[j - 1]
            j -= 1
        keys[j] = key


def group_by_task(const int32_t[::1] task, const int32_t[::1] worker, Py_ssize_t n_tasks, bint last_only):
    """Order rows by task, worker and position. Returns (starts, workers, rows).

    Rows with a negative worker are passed over. `last_only` keeps the last row of each task and worker.
    """
    cdef Py_ssize_t n, j, first = 0, last, kept = 0
    bounds = np.zeros(n_tasks + 1, np.int64)
    workers = np.empty(task.shape[0], np.int32)
    rows = np.empty(task.shape[0], np.int32)
    cdef int64_t[::1] starts = bounds, keys = np.empty(task.shape[0], np.int64)
    cdef int32_t[::1] worker_out = workers, row_out = rows
    with nogil:
        for n in range(task.shape[0]):
            starts[task[n] + 1] += worker[n] >= 0
        for j in range(n_tasks):
            starts[j + 1] += starts[j]
        # Filling moves each task's start to its end.
        for n in range(task.shape[0]):
            if worker[n] >= 0:
                keys[starts[task[n]]] = (<int64_t> worker[n] << 32) | n
                starts[task[n]] += 1
        for j in range(n_tasks):
            last = starts[j]
            starts[j] = kept
            _sort(keys, first, last)
            for n in range(first, last):
                if last_only and n + 1 < last and keys[n] >> 32 == keys[n + 1] >> 32:
                    continue
                worker_out[kept] = <int32_t> (keys[n] >> 32)
                row_out[kept] = <int32_t> keys[n]
                kept += 1
            first = last
        starts[n_tasks] = kept
    return bounds, workers[:kept], rows[:kept]


def rank_integers(const int64_t[::1] values, int64_t lowest, Py_ssize_t span):
    """Code integers in [lowest, lowest + span) by rank, without hashing. Returns (codes, distinct values)."""
    cdef Py_ssize_t n
    present = np.zeros(span, np.uint8)
    codes = np.empty(values.shape[0], np.int32)
    cdef unsigned char[::1] seen = present
    cdef int32_t[::1] out = codes
    with nogil:
        for n in range(values.shape[0]):
            seen[values[n] - lowest] = 1
    cdef const int32_t[::1] rank = np.cumsum(present, dtype=np.int32)
    with nogil:
        for n in range(values.shape[0]):
            out[n] = rank[values[n] - lowest] - 1
    return codes, np.flatnonzero(present) + lowest
