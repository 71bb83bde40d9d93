"""Notebook panels and the HTML report."""
