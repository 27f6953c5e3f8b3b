"""The Grow page's experiments."""
