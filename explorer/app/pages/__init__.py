"""One module for each page. Each page also works alone in a notebook."""
