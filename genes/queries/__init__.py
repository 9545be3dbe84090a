"""Reading what is in force, and wording it for clients and people. Nothing here writes."""
