"""Where a piece of a JSON list can be cut, so that a file of any size is decoded a piece at a time."""

cdef int[256] STEP
cdef int[256] QUOTE
STEP[ord("[")] = STEP[ord("{")] = 1
STEP[ord("]")] = STEP[ord("}")] = -1
QUOTE[ord('"')] = -1


def last_entry_end(const unsigned char[::1] text, int limit):
    """`text` starts between two entries of a list. Returns the place after the last list or object that ends
    in it, or 0 if none does; or -1 if an entry is nested deeper than `limit`.

    It stops at the end of the list.
    """
    cdef Py_ssize_t at = 0, end = 0
    cdef int depth = 0, quoted = 0, step
    cdef unsigned char byte
    with nogil:
        while at < text.shape[0]:
            byte, at = text[at], at + 1
            if byte == b"\\":
                at += 1
                continue
            # Quotes and brackets are too frequent, and too irregular, to branch on.
            quoted ^= QUOTE[byte]
            step = STEP[byte] & ~quoted
            depth += step
            if <unsigned int> (depth - 1) >= <unsigned int> limit and step:
                if depth:
                    end = end if depth < 0 else -1
                    break
                end = at
    return end
