"""The authors that turn words into drafts. They write nothing to the database."""
