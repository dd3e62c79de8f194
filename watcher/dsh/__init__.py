"""All that knows DSH's files and formats."""
