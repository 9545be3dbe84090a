"""The staff admin. Rows are read-only here; every change goes through the pages' own actions."""

from django.contrib import admin

from learning.admin import people, rows  # noqa: F401
from learning.admin.base import RowsAdmin, register_rows, staff_actor
from learning.admin.projects import ProjectAdmin

__all__ = ["ProjectAdmin", "RowsAdmin", "register_rows", "staff_actor"]

admin.site.site_header = admin.site.site_title = "GeneTree staff"
admin.site.index_template = "admin/staff_index.html"
