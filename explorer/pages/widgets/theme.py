"""The dashboard's light and dark themes."""

_INK = "var(--mui-palette-text-primary)"
_PAPER = "var(--mui-palette-background-paper)"
_MUTED = "var(--mui-palette-text-secondary)"

FOLLOW_THE_SWITCH = {
    "color": _INK,
    "--design-background-text-color": _INK,
    "--design-surface-text-color": _INK,
    "--design-background-color": _PAPER,
    "--design-surface-color": _PAPER,
    "&.mui-dark": {"colorScheme": "dark"},  # for the scroll bars
    "&.mui-light": {"colorScheme": "light"},
    "& .MuiAppBar-root": {"backgroundImage": "none"},  # the dark theme would make its blue too pale
}
"""Panel's own colours stay those of the theme that a page was opened in. These replace them."""

_SHARED = {
    "typography": {"fontSize": 13, "button": {"textTransform": "none"}},
    # A list that fades out is painted again and again, just while the new result is on its way.
    "components": {"MuiMenu": {"defaultProps": {"transitionDuration": 0}}},
}
# Material's grey for disabled text, and its blue on a tinted ground, have a contrast under 4.5.
_PALETTE = {"action": {"disabled": _MUTED}, "text": {"disabled": _MUTED}}
THEMES = {
    "light": {**_SHARED, "palette": {**_PALETTE, "primary": {"main": "#0b62a4"}}},
    "dark": {**_SHARED, "palette": _PALETTE},
}
