"""The Vote page's figures."""
