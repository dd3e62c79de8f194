"""What every layer shares: problems, private files, masking, wording."""
