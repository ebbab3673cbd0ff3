"""The result tables, their migrations, and reading and writing them."""
