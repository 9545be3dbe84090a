"""The client's state on disk: connections, cached rules, queued events and running turns."""
