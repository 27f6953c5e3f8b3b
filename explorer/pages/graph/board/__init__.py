"""The Graph page's figures."""
