"""Each plot once, as a Bokeh card."""
