"""Counts calls, failures, skill loads and tokens from DSH's logs, each exactly once."""
