"""Checks of samplers and PyMC models against posteriors that are known exactly.

The names in `__init__.pyi` load on first use, so that `conjucheck --help` imports no heavy library.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
