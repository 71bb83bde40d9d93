"""Simulated crowds and public data."""

from .simulation import simulate

__all__ = ["simulate"]
