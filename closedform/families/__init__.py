"""Conjugate families. Each is an immutable distribution whose `update` returns the posterior."""
