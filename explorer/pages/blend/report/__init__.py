"""One offline page about a fitted blend, for someone who was not there. It holds no row."""
