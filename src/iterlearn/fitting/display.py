"""Shows a fit in a notebook."""

from base64 import b64encode
from html import escape
from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def as_html(parameters: pd.DataFrame, verdict: str, figure: "Figure") -> str:
    """Return a fit's table of parameters, its verdict and its plot as HTML."""
    from iterlearn.plots.style import rendered

    table = parameters.fillna("").to_html(index=False, float_format="%.6g")
    png = b64encode(rendered(figure, "png", dpi=100)).decode()
    image = f'<img alt="The data beside the fit" src="data:image/png;base64,{png}">'
    return f"{table}<p>{escape(verdict)}</p>{image}"
