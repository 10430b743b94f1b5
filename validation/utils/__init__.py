"""Utilities that know nothing of statistics: arguments, seeds, signals, locks and JSON."""
