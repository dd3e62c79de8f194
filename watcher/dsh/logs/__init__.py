"""DSH's session logs: where they are, how they are framed, and what their events mean."""
