"""The Blend page's figures."""
