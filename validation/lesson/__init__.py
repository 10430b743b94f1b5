"""A lesson on exact posteriors and MCMC. `source.py` becomes both a page and a notebook."""

from validation.lesson.writing import write_lesson

__all__ = ["write_lesson"]
