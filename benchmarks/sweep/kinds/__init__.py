"""A module for each family of answers. Its `GENERATORS` maps a kind to the function that draws a project."""
