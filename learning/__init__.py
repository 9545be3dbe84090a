"""Governance: projects, access, approvals, jobs, the judge and the learning pipeline."""
