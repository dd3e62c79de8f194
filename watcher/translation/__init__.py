"""Translations of what people read, by their own model, each text sent once."""
