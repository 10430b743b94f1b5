"""Fitting a regression formula to a table, and the labelled results of the fit."""
