"""Whole projects drawn at random, to hunt for the next fault: python -m benchmarks.sweep --help

The generators, their baselines and their scores import nothing from crowdplug, so they can't inherit a
model's assumptions.
"""
