"""Results in, Bokeh figures out."""
