"""The Compare page's experiments."""
