# The same pass, compiled with wider vectors.
include "subtypes.pyx"
