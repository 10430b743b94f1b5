"""Evaluating, simulating and sampling any PyMC model. Every module here imports PyMC."""
