"""One self-contained HTML page of what a memory holds."""

from teachable.report.page import write_report

__all__ = ["write_report"]
