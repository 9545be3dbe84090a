"""Failures whose message is written for the person who caused them."""


class GeneTreeError(Exception):
    """Pages show the message, commands print it, and the API answers it with `status`."""

    status = 400


class NotAllowed(GeneTreeError):
    status = 403


class NotFound(GeneTreeError):
    status = 404


class Conflict(GeneTreeError):
    """The request made sense once, but the state that it relied on has moved."""

    status = 409


class TooLarge(GeneTreeError):
    status = 413


class InvalidInput(GeneTreeError):
    status = 422
