"""Tables in and out."""

from .whole import whole

__all__ = ["whole"]
