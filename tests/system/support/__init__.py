"""Runs the release binary as real processes, for the tests in this directory."""
