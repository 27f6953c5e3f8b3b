"""The dashboard, and what surrounds it on a server."""
