"""One fused E and M pass for models in which a vote only scales the class that it names.

It costs O(votes + tasks x classes), with no table of classes x classes. Arguments are as in confusion.pyx,
except that `boost` and `hits` hold one number per cell.
"""

from libc.math cimport fabs, log
from libc.stdint cimport int32_t, int64_t
from posterior cimport LogSum, add_log, leave_logs, read_log

import numpy as np


def boost_pass(
    const int64_t[::1] starts,
    const int32_t[::1] cell,
    const int32_t[::1] label,
    const int32_t[::1] gold,
    const double[::1] boost,
    const double[::1] prior,
    Py_ssize_t safe,
    double[:, ::1] posterior,
    double[::1] hits,
    double[::1] totals,
):
    """A task's posterior is `prior`, each vote's class times its cell's `boost`, normalised.

    Each vote adds the posterior of its own class to its cell of `hits`.
    """
    cdef Py_ssize_t j, n, c, first, last, K = prior.shape[0]
    cdef double total, change = 0
    cdef double[::1] q = np.empty(K)
    cdef LogSum likelihood = LogSum(0, 1)
    with nogil:
        for j in range(gold.shape[0]):
            first, last = starts[j], starts[j + 1]
            if gold[j] >= 0:
                for c in range(K):
                    q[c] = prior[c] * (c == gold[j])
                for n in range(first, last):
                    if label[n] == gold[j]:
                        add_log(&likelihood, boost[cell[n]])
            elif last - first > safe:
                for c in range(K):
                    q[c] = log(prior[c])
                for n in range(first, last):
                    q[label[n]] += log(boost[cell[n]])
                likelihood.total += leave_logs(&q[0], K)
            else:
                for c in range(K):
                    q[c] = prior[c]
                for n in range(first, last):
                    q[label[n]] *= boost[cell[n]]
            total = 0
            for c in range(K):
                total += q[c]
            add_log(&likelihood, total)
            total = 1 / total
            for c in range(K):
                q[c] *= total
                change = max(change, fabs(q[c] - posterior[j, c]))
                posterior[j, c] = q[c]
                totals[c] += q[c]
            for n in range(first, last):
                hits[cell[n]] += q[label[n]]
    return read_log(&likelihood), change
