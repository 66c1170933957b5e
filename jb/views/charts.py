"""Plotly figures for light and dark themes, each with a PNG fallback for front ends without JavaScript."""

import base64
import html
import io
from dataclasses import dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from jb.views.html import is_interactive_session

# Based on the Okabe-Ito palette.
BLUE = "#3d8fd1"
ORANGE = "#e69f00"
GREEN = "#009e73"
RED = "#d55e00"
PINK = "#cc79a7"
SKY_BLUE = "#56b4e9"
GREY = "#858585"
PALETTE = [BLUE, ORANGE, GREEN, RED, PINK, SKY_BLUE, GREY]

# Plotly's marker symbols, each with its Matplotlib equivalent.
MARKER_SYMBOLS = {
    "circle": "o",
    "square": "s",
    "triangle-up": "^",
    "diamond": "D",
    "triangle-down": "v",
    "star": "*",
    "x": "X",
    "cross": "P",
}


def escape_label(text: object) -> str:
    """Escape the HTML tags and `$` that Plotly would interpret in `text`."""
    return html.escape(str(text), quote=False).replace("$", "&#36;")


def get_color(index: int) -> str:
    """Return the palette color for the series at `index`."""
    return PALETTE[index % len(PALETTE)]


def create_figure(title: str, x_title: str, y_title: str, traces: list[Any], **layout: Any) -> go.Figure:
    """Return a figure of `traces` with a transparent background. `layout` overrides the default layout."""
    axis_style = {"gridcolor": "rgba(133,133,133,.2)", "zerolinecolor": GREY, "automargin": True}
    figure = go.Figure(traces, {"template": "none"})
    figure.update_layout(
        title={"text": title, "x": 0.01},
        xaxis=axis_style | {"title": x_title},
        yaxis=axis_style | {"title": y_title},
        font={"color": GREY, "size": 13},
        paper_bgcolor="rgba(0,0,0,0)",
        plot_bgcolor="rgba(0,0,0,0)",
        height=440,
        margin={"t": 50, "r": 20},
    )
    return figure.update_layout(**layout)


def create_error_bars(values: Any, lower_bounds: Any, upper_bounds: Any) -> dict[str, Any]:
    """Return Plotly error bars from `lower_bounds` to `upper_bounds` around `values`."""
    return {"array": list(upper_bounds - values), "arrayminus": list(values - lower_bounds), "thickness": 1, "width": 0}


@dataclass
class Chart:
    """A Plotly figure that displays as a widget in an interactive session, and as a PNG elsewhere."""

    figure: go.Figure

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        """JupyterLab ranks a widget above a PNG, and a PNG above Plotly's own MIME type."""
        bundle = {
            "image/png": base64.b64encode(self.render_png()).decode(),
            "text/plain": self.figure.layout.title.text,
        }
        if is_interactive_session():
            return go.FigureWidget(self.figure)._repr_mimebundle_() | bundle
        return bundle

    def render_png(self, dpi: int = 80) -> bytes:
        """Draw the traces with Matplotlib at `dpi`, because Plotly's image export requires a browser."""
        layout = self.figure.layout
        image = Figure(figsize=(9, 4.5), layout="constrained")
        axes = image.subplots()
        bar_offsets = np.zeros(1)
        for trace in self.figure.data:
            if trace.type == "bar":
                _draw_bars(axes, trace, bar_offsets)
                if layout.barmode == "stack":
                    bar_offsets = bar_offsets + np.array(trace.x)
            else:
                _draw_scatter(axes, trace)
        if layout.yaxis.autorange == "reversed":
            axes.invert_yaxis()
        if layout.xaxis.tickvals:
            axes.set_xticks(layout.xaxis.tickvals, layout.xaxis.ticktext)
        if layout.xaxis.range:
            axes.set_xlim(layout.xaxis.range)
        axes.set(title=layout.title.text, xlabel=layout.xaxis.title.text, ylabel=layout.yaxis.title.text)
        axes.spines[["top", "right"]].set_visible(False)
        legend_handles, _ = axes.get_legend_handles_labels()
        if legend_handles:
            image.legend(frameon=False, loc="outside right upper")
        buffer = io.BytesIO()
        image.savefig(buffer, format="png", dpi=dpi, metadata={"Software": None})
        return buffer.getvalue()


def _get_legend_label(trace: Any) -> str:
    return html.unescape(trace.name or "").replace("$", r"\$")


def _get_error_lengths(error_bars: Any) -> list[Any] | None:
    if error_bars.array is None:
        return None
    return [error_bars.arrayminus, error_bars.array]


def _draw_bars(axes: Axes, trace: Any, offsets: np.ndarray) -> None:
    categories = [html.unescape(category) for category in trace.y]
    axes.barh(categories, trace.x, left=offsets, color=trace.marker.color, label=_get_legend_label(trace))


def _draw_scatter(axes: Axes, trace: Any) -> None:
    line_format = ""
    if "markers" in trace.mode:
        line_format += MARKER_SYMBOLS[trace.marker.symbol or "circle"]
    if "lines" in trace.mode:
        line_format += ":" if trace.line.dash else "-"
    axes.errorbar(
        trace.x,
        trace.y,
        xerr=_get_error_lengths(trace.error_x),
        yerr=_get_error_lengths(trace.error_y),
        fmt=line_format,
        color=trace.marker.color,
        markersize=8,
        elinewidth=0.7,
        label=_get_legend_label(trace),
    )
    if "text" in trace.mode:
        for x, y, label in zip(trace.x, trace.y, trace.text, strict=True):
            axes.annotate(html.unescape(label), (x, y), (5, 4), textcoords="offset points", parse_math=False)
