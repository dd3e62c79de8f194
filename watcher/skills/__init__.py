"""The skills that DSH sees, and ways to turn them off or remove them that can be undone."""
