"""YAML that people write: read with positions, checked against a shape, edited in place."""
