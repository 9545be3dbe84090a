"""Storing turns, and clearing them."""

from django.db.models import QuerySet

from genes.models import Erased, Hit, Turn


def clear_turns(turns: QuerySet[Turn], why: Erased) -> None:
    Hit.objects.filter(turn__in=turns).update(excerpt="", path="", held_for=None)
    turns.update(reply="", diff="", commands=[], written=[], erased=why)
