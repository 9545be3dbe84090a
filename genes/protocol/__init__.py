"""What a client and the server say to each other. At run time hooks import only this file."""

# Raised by any change that an older client or server would misread.
VERSION = 2
MAX_IMPORTED_LINES = 5000
SECRET_IN_DEFINITION = "The definition holds what looks like a secret. Match its shape instead."
MCP_TOOLS = (
    "propose_gene",
    "revise_gene",
    "withdraw_gene",
    "dispute_hit",
    "read_backlog",
    "resolve_backlog",
    "try_guard",
    "list_rules",
    "read_agenda",
    "record_commitment",
    "finish_agenda_item",
)
