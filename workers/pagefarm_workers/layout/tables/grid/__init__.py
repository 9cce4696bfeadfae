"""Makes the columns, rows and header of a table whose lines are known."""
