"""What every plot is built from: cards, frames, markup, the palette and the style.

Each plot is computed once and drawn once. For the histogram of margins, `inspection/margins.py`
computes the arrays and `plotting/cards/margins.py` draws them. The Vote page fills that card with a
frame for each stop of its slider. `plot_margins` fills the same card, and `to_overlay` converts it
to HoloViews, with a `Naming` for the groups, labels and columns by which users find the numbers. A
new kind of Bokeh glyph needs a case in `plotting/conversion.py`. A plot that only one page shows
stays in that page's `board`, and every surface gets its plane from `inspection/planes.py`.

Even a new ticker makes Bokeh walk the whole page, so a board's `show` should create no models.

Text takes the colour around it, or `palette.as_ink` of a mark's colour. A browser test requires a
contrast of 4.5 in both themes, on the canvases too. Only a key's swatches and dimmed results are
exempt.
"""
