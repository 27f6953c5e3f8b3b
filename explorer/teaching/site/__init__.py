"""The lessons as a static site, recorded from the live pages and played back in the browser.

A board is recorded as Bokeh serialises it, so a new board needs nothing here, as long as it is made
of Bokeh's own models. The site and the live lessons take answers with the same scripts, in
`lessons/assets`, so the server never stands between a click and the stored answer.
"""
