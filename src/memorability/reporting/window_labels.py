"""The legend labels of windows, by `kind` or `finding`."""

from memorability.scoring.records import Window

WINDOW_LABELS = {
    "weak": "Weak",
    "dark": "Nearly black",
    "held": "Picture does not change",
    "repeated": "Shown before",
    "graphic": "Graphic, not measured",
    "blank": "Blank",
    "damaged": "Damaged",
}


def get_exclusion_flag(window: Window) -> str | None:
    """Return the key in `WINDOW_LABELS` of the reason that `window` does not count, if any."""
    if window.counts:
        return None
    return "damaged" if window.finding == "damaged" else window.kind
