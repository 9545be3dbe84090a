"""Running a suite's cases on a version."""
