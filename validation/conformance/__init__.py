"""Checks of single PyMC distributions against independent specifications. They need no case."""
