"""The Data page's experiments."""
