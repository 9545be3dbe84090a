"""Every job. A job does the slow work outside the project's lock, then calls an action."""
