"""What every plot is built from: cards, frames, markup, the palette and the style."""
