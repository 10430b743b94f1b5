"""What a check returns: statuses, the rows of a verdict, and the verdict."""
