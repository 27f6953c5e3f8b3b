"""The Stability page's figures."""
