"""How a checkout or a machine gets its tokens, finds its project and knows its server."""
