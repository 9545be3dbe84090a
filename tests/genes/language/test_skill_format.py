import io
import zipfile
from contextlib import suppress

import pytest

from genes.language.skill_format import read_skill
from learning.errors import InvalidInput, TooLarge

MANIFEST = "---\nname: forms\ndescription: {}\n---\nFlatten them first.\n"


def test_a_field_that_is_not_read_may_hold_an_impossible_date():
    assert read_skill(MANIFEST.format("Forms\nupdated: 2026-13-45").encode()).name == "forms"


@pytest.mark.parametrize("escape", ["\\0", "\\ud800", "\\UFFFFFFFF"])
def test_a_description_whose_escapes_spell_no_text_is_refused(escape):
    with pytest.raises(InvalidInput, match=r"SKILL\.md"):
        read_skill(MANIFEST.format(f'"a{escape}"').encode())


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_damaged_zip_file_is_refused_or_read_whole(method):
    buffer, manifest = io.BytesIO(), MANIFEST.format("Forms")
    with zipfile.ZipFile(buffer, "w", method) as archive:
        archive.writestr(zipfile.ZipInfo("SKILL.md"), manifest, method)
    for at in range(buffer.tell()):
        damaged = bytearray(buffer.getvalue())
        damaged[at] ^= 0xFF
        with suppress(InvalidInput, TooLarge):
            assert read_skill(bytes(damaged)).files == {"SKILL.md": manifest}
