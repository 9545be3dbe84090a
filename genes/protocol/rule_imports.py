"""What `genetree import-rules` sends."""

from typing import Annotated

from pydantic import Field

from genes.protocol import MAX_IMPORTED_LINES
from learning.api import Body, Text

FileName = Annotated[Text, Field(max_length=1000)]


class SentLine(Body):
    file: FileName
    text: Annotated[Text, Field(min_length=1, max_length=2500)]
    paths: Annotated[
        list[Annotated[Text, Field(min_length=1, max_length=500)]], Field(max_length=50)
    ] = []
    personal: bool = False


class RuleImport(Body):
    lines: Annotated[list[SentLine], Field(max_length=MAX_IMPORTED_LINES)]
    files: Annotated[list[FileName], Field(max_length=MAX_IMPORTED_LINES)] = Field(
        [], description="The files that were read. A line that is no longer in them has left."
    )
    complete: bool = Field(False, description="They are all the rule files that the checkout has.")
