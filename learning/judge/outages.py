"""Why a model gave no usable answer. The messages never quote a request or a response."""

from learning.jobs import RetryLater


class ModelUnavailable(RetryLater):
    """No answer for now. The work waits, and nothing is decided."""


class Busy(ModelUnavailable):
    """A fault that often passes within seconds. `retry_after` is the wait that was asked for."""

    def __init__(self, cause: str, retry_after: float | None = None) -> None:
        super().__init__(cause, seconds=30 if retry_after is None else retry_after)
        self.retry_after = retry_after


class MalformedAnswer(ModelUnavailable):
    def __init__(self, model: str) -> None:
        super().__init__(f"{model} gave a malformed answer.", seconds=120)


class InputDeclined(ModelUnavailable):
    """The model works, but will never take this input: it is too long, or was filtered."""


class Rejected(ModelUnavailable):
    """A bad request, which may be the fault of this input or of the set-up."""
