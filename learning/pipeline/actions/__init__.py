"""Changes to the ledgers and the suite, which can send a waiting version back to the gate."""
