"""The Compare page's figures."""
