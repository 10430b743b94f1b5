"""Comparing the snapshots that two environments take of one model."""
