"""Finds an installed font for labels that the usual one cannot draw, such as Chinese."""

import functools
from collections.abc import Iterator

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

from iterlearn.base.reading import notice


def add_fallback_fonts(figure: Figure) -> None:
    """Give each text in the figure extra fonts for any characters that its font lacks.

    If no installed font has a character, the user gets a notice.
    """
    undrawable: set[str] = set()
    for text in figure.findobj(Text):
        if (words := text.get_text()).isascii():
            continue
        available = _code_points(font_manager.findfont(text.get_fontproperties()))
        missing = {
            letter for letter in words if ord(letter) not in available and not letter.isspace()
        }
        families = {_family_with(letter) for letter in missing}
        text.set_fontfamily(
            list(dict.fromkeys([*text.get_fontfamily(), *sorted(filter(None, families))]))
        )
        undrawable |= {letter for letter in missing if not _family_with(letter)}
    if undrawable:
        examples = " ".join(sorted(undrawable)[:8])
        notice(
            f"No installed font has {examples}, so pictures draw boxes there. "
            "Install one that does, such as Noto Sans for that script. The page is not affected."
        )


@functools.cache
def _code_points(path: str) -> frozenset[int]:
    """Return the Unicode code points that the font file at `path` can draw."""
    try:
        return frozenset(font_manager.get_font(path).get_charmap())
    except (OSError, RuntimeError):  # the font is damaged, or holds only bitmaps
        return frozenset()


@functools.cache
def _family_with(letter: str) -> str | None:
    """Return the name of the first installed font that can draw `letter`, or None."""
    return next(
        (name for name, path in _installed_fonts() if ord(letter) in _code_points(path)), None
    )


def _installed_fonts() -> Iterator[tuple[str, str]]:
    """Yield the name and path of each upright font, with regular sans-serif fonts first.

    Matplotlib caches its list of fonts, so any that were installed since are added to it first.
    """
    manager = font_manager.fontManager
    for path in _fonts_unknown_to_matplotlib():
        try:
            manager.addfont(path)
        except (OSError, RuntimeError, NotImplementedError):
            continue
    upright = (x for x in manager.ttflist if x.style == "normal" and "Last Resort" not in x.name)
    for font in sorted(upright, key=lambda x: (x.weight != 400, "Sans" not in x.name, x.name)):
        yield font.name, font.fname


def _fonts_unknown_to_matplotlib() -> list[str]:
    """Return the paths of installed fonts that are missing from Matplotlib's cached list."""
    return sorted(_system_fonts() - {font.fname for font in font_manager.fontManager.ttflist})


@functools.cache
def _system_fonts() -> set[str]:
    """Return the paths of all font files on this computer. The search is slow, so it is cached."""
    return set(font_manager.findSystemFonts())
