"""The Graph page's experiments."""
