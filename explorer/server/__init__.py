"""The dashboard, and what surrounds it on a server.

A visitor's first request is answered at once, and their page is built when its websocket connects.
The HTML is shared, so the template may hold nothing of one visitor's. The link comes from
`pn.state.session_args`, since Panel's `location` raises on some queries. Ahead of every route,
`entrance.py` puts the guard that refuses other computers.
"""
