"""What a version holds: prompts and routing profiles. The client and the gate share this."""
