"""The PyMC model of each built-in family. Each module has `build(prior, data, coords)`."""
