"""Starts the agent at login, through the user's own service manager. None of it needs an administrator."""
