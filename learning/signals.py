"""How `learning` tells the apps above it of a change. Each is sent inside that transaction."""

from django.dispatch import Signal

mode_changed = Signal()  # actor, project
approval_waiting = Signal()  # approval
member_removed = Signal()  # actor, project, person, erase_words, through_group
