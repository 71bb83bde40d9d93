"""The compiled kernels: arrays in, arrays out. CROWDPLUG_PORTABLE=1 turns the AVX2 build off."""

import os
from typing import TYPE_CHECKING

from .cpu import has_avx2

VECTORISED = has_avx2() and os.environ.get("CROWDPLUG_PORTABLE") != "1"

if VECTORISED and not TYPE_CHECKING:
    from .confusion_avx2 import confusion_pass, count_pass, smooth_counts, weighted_logs
else:
    from .confusion import confusion_pass, count_pass, smooth_counts, weighted_logs

__all__ = ["VECTORISED", "confusion_pass", "count_pass", "smooth_counts", "weighted_logs"]
