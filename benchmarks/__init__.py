"""The studies behind reports/. Each study's `report()` returns the Markdown page of its name."""
