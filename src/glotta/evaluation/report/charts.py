"""Charts as inline SVG. They hold only numbers and our own labels, never a user's text."""

import io
from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from glotta.evaluation.report.html import Html

_BLUE, _ORANGE = "#2563eb", "#d97706"


def _axes(x_label: str, y_label: str, height: float = 3.2) -> Axes:
    axes = Figure(figsize=(8, height), layout="constrained").subplots()
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _svg(axes: Axes) -> Html:
    buffer = io.StringIO()
    nothing = dict.fromkeys(["Creator", "Date", "Format", "Type"])
    axes.figure.savefig(buffer, format="svg", metadata=nothing)  # type: ignore[union-attr]
    return Html(buffer.getvalue()[buffer.getvalue().index("<svg") :])


def curves(x_label: str, y_label: str, series: Mapping[str, Sequence[Sequence[float]]]) -> Html:
    """A line of (x, y) points for each name."""
    axes = _axes(x_label, y_label)
    for (name, points), colour in zip(series.items(), (_BLUE, _ORANGE), strict=False):
        axes.plot(*zip(*points, strict=True), marker=".", color=colour, label=name)
    axes.legend(frameon=False)
    return _svg(axes)


def bars(x_label: str, y_label: str, heights: Mapping[str, float]) -> Html:
    axes = _axes(x_label, y_label)
    axes.bar_label(axes.bar(list(heights), list(heights.values()), color=_BLUE), fmt="%.1f")
    return _svg(axes)


def scatter(
    points: Sequence[Sequence[float]], lengths: Sequence[int], unit: str, marked: list[int]
) -> Html:
    """Points shaded by their lengths. Those whose indexes are `marked` are numbered from one."""
    axes = _axes("first principal component", "second", height=5)
    x, y = zip(*points, strict=True)
    axes.figure.colorbar(axes.scatter(x, y, c=lengths, s=10, alpha=0.6), label=unit)
    for number, index in enumerate(marked, 1):
        frame = {"boxstyle": "circle", "facecolor": "white"}
        axes.text(x[index], y[index], str(number), ha="center", va="center", size=8, bbox=frame)
    return _svg(axes)
