"""The gates that a gene passes before its trial, cheapest first. They write nothing."""
