"""Pages for accounts, projects and approvals."""
