"""Versions, and how they are activated, deployed and rolled back."""
