"""A project on paper: a self-contained HTML report, and sheets to scale."""

from orebox.project.report.page import write_report
from orebox.project.report.sheets import SheetSettings, write_sheets

__all__ = ["SheetSettings", "write_report", "write_sheets"]
