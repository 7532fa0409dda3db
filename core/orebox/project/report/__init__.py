"""A self-contained HTML report of a project's data, findings, settings and results."""

from orebox.project.report.page import write_report

__all__ = ["write_report"]
