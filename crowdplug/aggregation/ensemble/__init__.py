"""What `auto` is made of: models for classes, their blend and its calibration, and a model for numbers."""
