"""What the user asked for: the desired files, the team's revision and config.yaml."""
