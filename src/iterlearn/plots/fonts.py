"""Finds an installed font for labels that the usual one cannot draw, such as Chinese."""

import functools
from collections.abc import Iterator

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

from iterlearn.base.reading import notice


def cover(figure: Figure) -> None:
    """Gives each text the fonts that it needs after its own, or a notice that there is none."""
    unknown: set[str] = set()
    for text in figure.findobj(Text):
        if (words := text.get_text()).isascii():
            continue
        usual = _characters(font_manager.findfont(text.get_fontproperties()))
        missing = {letter for letter in words if ord(letter) not in usual and not letter.isspace()}
        families = {_family_with(letter) for letter in missing}
        text.set_fontfamily(
            list(dict.fromkeys([*text.get_fontfamily(), *sorted(filter(None, families))]))
        )
        unknown |= {letter for letter in missing if not _family_with(letter)}
    if unknown:
        notice(
            f"No installed font has {' '.join(sorted(unknown)[:8])}, so pictures draw boxes there. "
            "Install one that does, such as Noto Sans for that script. The page is not affected."
        )


@functools.cache
def _characters(path: str) -> frozenset[int]:
    try:
        return frozenset(font_manager.get_font(path).get_charmap())
    except (OSError, RuntimeError):  # a damaged font, or one of bitmaps
        return frozenset()


@functools.cache
def _family_with(letter: str) -> str | None:
    return next((name for name, path in _installed() if ord(letter) in _characters(path)), None)


def _installed() -> Iterator[tuple[str, str]]:
    """Sans-serif ones first. Matplotlib lists fonts only once, so newer ones are added to that."""
    manager = font_manager.fontManager
    for path in _unlisted():
        try:
            manager.addfont(path)
        except (OSError, RuntimeError, NotImplementedError):
            continue
    plain = (x for x in manager.ttflist if x.style == "normal" and "Last Resort" not in x.name)
    for font in sorted(plain, key=lambda x: (x.weight != 400, "Sans" not in x.name, x.name)):
        yield font.name, font.fname


def _unlisted() -> list[str]:
    return sorted(_system_fonts() - {font.fname for font in font_manager.fontManager.ttflist})


@functools.cache
def _system_fonts() -> set[str]:
    return set(font_manager.findSystemFonts())
