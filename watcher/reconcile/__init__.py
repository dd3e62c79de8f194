"""Makes DSH's profiles match the desired state."""
