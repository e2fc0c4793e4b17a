"""Writes numbers for people to read, as `formatNumber` in `parts.js` does in the browser."""

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def number_text(value: float, digits: int = 4) -> str:
    """Format a number with significant digits. A very small or large one is like 5.85×10⁻⁴⁶."""
    if 10**digits - 0.5 <= abs(value) < 1e9:
        return f"{value:,.0f}"
    factor, _, power = f"{value:.{digits}g}".partition("e")
    return f"{factor}×10{str(int(power)).translate(_SUPERSCRIPTS)}" if power else factor
