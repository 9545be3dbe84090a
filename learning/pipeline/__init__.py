"""The governed road from experience to an active artifact."""
