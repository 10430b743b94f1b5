"""The statistics behind verdicts. Arrays go in; arrays and rows of a verdict come out."""
