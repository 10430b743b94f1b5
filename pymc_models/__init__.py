"""The PyMC models, and all code that calls PyMC. Arguments and results are JSON values and arrays.

The package runs under Python 3.10 with PyMC 5.3 and later. This module must import nothing: a
worker registers the package without executing it.
"""
