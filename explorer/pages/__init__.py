"""The page framework, then one folder for each page."""
