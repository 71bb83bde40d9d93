# The same passes, compiled with wider vectors.
include "confusion.pyx"
