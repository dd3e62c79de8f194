"""SQLite files: versioned, backed up daily, and set aside when damaged."""
