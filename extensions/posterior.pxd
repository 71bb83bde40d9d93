"""What the fused passes share: class counts fixed at compile time, and products kept in range."""

from libc.math cimport exp, log

# A pass is compiled once per width. With a fixed width its loops unroll and a task's row stays in registers.
ctypedef struct Two:
    double row[2]
ctypedef struct Three:
    double row[3]
ctypedef struct Four:
    double row[4]
ctypedef struct Five:
    double row[5]
ctypedef struct Six:
    double row[6]
ctypedef struct Many:
    double row[1]

ctypedef fused Width:
    Two
    Three
    Four
    Five
    Six
    Many

ctypedef struct Outcome:
    double log_likelihood
    double change

ctypedef struct LogSum:
    double total
    double product


cdef inline void add_log(LogSum* logs, double factor) noexcept nogil:
    """Add log(factor), for a factor within 1e-200..1e200, taking a logarithm only now and then."""
    logs.product *= factor
    if not 1e-100 < logs.product < 1e100:
        logs.total += log(logs.product)
        logs.product = 1


cdef inline void add_logs(LogSum* logs, double factor, double times) noexcept nogil:
    """`times` is a whole number. A few multiplications are quicker than a logarithm."""
    if times <= 4:
        for _ in range(<int> times):
            add_log(logs, factor)
    else:
        logs.total += times * log(factor)


cdef inline double read_log(LogSum* logs) noexcept nogil:
    return logs.total + log(logs.product)


cdef inline double leave_logs(double* row, Py_ssize_t size) noexcept nogil:
    """Replace logs by exp(log - largest), and return the largest."""
    cdef Py_ssize_t c
    cdef double largest = row[0]
    for c in range(1, size):
        largest = max(largest, row[c])
    for c in range(size):
        # Flushing to zero keeps slow denormal numbers out of the counts.
        row[c] = exp(row[c] - largest) if row[c] - largest > -600 else 0
    return largest
