"""Simulated crowds and public data."""

from .simulation import simulate, simulate_crowd, simulate_numbers

__all__ = ["simulate", "simulate_crowd", "simulate_numbers"]
