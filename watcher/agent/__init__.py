"""The long-running process: file events wake one worker per flow."""
