"""Reaching the PyMC side, in this process or in a worker under any interpreter."""
