"""Linear algebra of the regression update, in float64 and in extended precision."""
