"""Reading data tables, and converting them to design matrices with a formula."""
