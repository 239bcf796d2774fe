"""The curves of the paper's Fig. 3 and 4."""

from __future__ import annotations

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter

from teachable.evaluation.tables import Table


def draw_curves(table: Table, path: Path) -> None:
    """Draw each column of a table over its first."""
    figure = Figure(figsize=(8, 4.5), constrained_layout=True)
    axes = figure.add_subplot()
    across, *curves = table.rows[0]
    for curve, marker in zip(curves, "osv^Dx+*", strict=False):
        values = [row[curve] for row in table.rows]
        axes.plot([row[across] for row in table.rows], values, marker=marker, fillstyle="none", label=curve)
    if axes.get_ylim()[1] > 40:  # One method grows without end, and would flatten the others.
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter(ScalarFormatter())
    axes.set(xlabel=across, ylabel=table.curves_of, title=table.title)
    axes.grid(alpha=0.3)
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    figure.savefig(path, dpi=120)
