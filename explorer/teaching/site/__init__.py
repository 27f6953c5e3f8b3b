"""The lessons as a static site, recorded from the live pages and played back in the browser."""
