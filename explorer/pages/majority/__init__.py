"""The Majority page."""
