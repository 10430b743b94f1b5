"""Displaying results as tables, figures and pages. Nothing here decides, samples or writes."""
