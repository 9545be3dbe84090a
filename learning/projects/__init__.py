"""Creating, configuring, staffing and deleting projects."""

from learning.projects.configuration import Policy, set_mode, set_policy, set_repository
from learning.projects.lifecycle import SLUG_PATTERN, create_project, delete_project
from learning.projects.members import set_group_role, set_groups, set_role

__all__ = [
    "SLUG_PATTERN",
    "Policy",
    "create_project",
    "delete_project",
    "set_group_role",
    "set_groups",
    "set_mode",
    "set_policy",
    "set_repository",
    "set_role",
]
