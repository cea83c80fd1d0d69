"""What the lines above a table's headings say, in OpenSim's files and in others."""

import re

from ..._errors import FileError

_YES, _NO = ("yes", "y", "true"), ("no", "n", "false")


def is_opensim(preamble: str) -> bool:
    return bool(re.search(r"^\W*endheader", preamble, re.I | re.M))


def declares_degrees(preamble: str, suffix: str) -> bool | None:
    """Whether angles are in degrees, or None if the file does not say."""
    if found := re.search(r"inDegrees\s*[=:,;\t ]\s*(\w*)", preamble, re.I):
        if found[1].lower() not in (*_YES, *_NO):
            raise FileError(f"the header says {found[0]}. Write inDegrees=yes or inDegrees=no.")
        return found[1].lower() in _YES
    if found := re.search(r"(?:angles (?:are )?in|\bunits?\s*[=:,;\t])\s*(deg|rad)", preamble, re.I):
        return found[1].lower() == "deg"
    # A .mot file with a header but no version is SIMM's, whose angles are always in degrees.
    has_version = re.search(r"^\W*version\s*=", preamble, re.I | re.M)
    return True if suffix.lower() == ".mot" and is_opensim(preamble) and not has_version else None


def promised_rows(preamble: str) -> int | None:
    found = re.search(r"^\W*(?:nRows\s*=|datarows)\s*(\d+)", preamble, re.I | re.M)
    return int(found[1]) if found else None
