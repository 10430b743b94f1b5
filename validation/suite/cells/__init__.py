"""The kinds of cell. Each builds PyMC objects in a worker, and checks them in this process."""
