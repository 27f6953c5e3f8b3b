"""The Grow page's figures."""
