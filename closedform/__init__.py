"""Exact conjugate posteriors on NumPy and SciPy.

`__init__.pyi` declares the public names. Each is imported on first access.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
