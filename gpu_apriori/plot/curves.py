"""The plot of a measure before and after normalization."""

import numpy as np

from ..measures import Measure, compute, explain, normalize
from ..runtime.extras import import_extra
from .style import BLUE, GREY, Figure, framed, title_of


def normalization(
    measure: str | Measure, n: int = 1000, n_x: int = 200, n_y: int = 400, *, strict: bool = False
) -> Figure:
    """A measure's raw and normalized curves side by side, as the rule's count grows and its margins stay."""
    explanation = explain(measure, n, n_x, n_y)
    subplots = import_extra("plotly.subplots", "plot", "Plotting")
    counts = np.unique(np.linspace(max(0, n_x + n_y - n), min(n_x, n_y), 401).round())
    raw, scaled = compute(measure, n, n_x, n_y, counts), normalize(measure, n, n_x, n_y, counts, strict=strict)
    figure, name = subplots.make_subplots(1, 2, horizontal_spacing=0.1), title_of(measure)
    marks = {"incompatibility": 0, "independence": n_y / n, "implication": 1}
    panels = (name, raw, (explanation.inc, explanation.ind, explanation.imp)), ("normalized", scaled, (-1, 0, 1))
    for column, (title, values, references) in enumerate(panels, 1):
        figure.add_scatter(x=counts / n_x, y=values, mode="lines", line_color=BLUE, name=title, row=1, col=column)
        for (case, confidence), value, height in zip(marks.items(), references, (1, 1.06, 1), strict=True):
            figure.add_vline(confidence, line={"color": GREY, "dash": "dot", "width": 1}, row=1, col=column)
            figure.add_annotation(
                x=confidence, y=height, xref="x" + "2" * (column - 1), yref="paper", showarrow=False, yanchor="bottom",
                xanchor="left" if confidence < 0.15 else "right" if confidence > 0.85 else "center",
                text=f"{case}: {value:.3g}".replace("inf", "∞"), font_size=11,
            )  # fmt: skip
        figure.update_xaxes(title_text="confidence", range=[-0.03, 1.03], row=1, col=column)
        figure.update_yaxes(title_text=title, row=1, col=column)
    subtitle = f"n = {n:,}, n_x = {n_x:,}, n_y = {n_y:,}; class {explanation.kind}"
    if np.isinf(raw).any():  # The last points before an infinite end would flatten the rest of the curve.
        low, high = np.quantile(raw[np.isfinite(raw)], [0.02 * np.isinf(raw[0]), 1 - 0.04 * np.isinf(raw[-1])])
        figure.update_yaxes(range=[low - (high - low) / 20, high + (high - low) / 20], row=1, col=1)
        subtitle += "; the raw curve leaves the chart on its way to infinity"
    figure.update_yaxes(range=[-1.1, 1.1], row=1, col=2)
    return framed(figure, f"{name}, raw and normalized", subtitle, 460, margin={"t": 125})
