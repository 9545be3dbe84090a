from datetime import timedelta

from django.contrib.sessions.backends.db import SessionStore

from learning.jobs import periodic


@periodic("forget_expired_sessions", timedelta(days=1))
def forget_expired_sessions(_: int) -> None:
    SessionStore.clear_expired()
