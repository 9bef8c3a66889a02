"""Making an mzML file's MS-Numpress arrays safe for pyteomics, which unpacks them with pynumpress."""

import re
from base64 import b64decode

from markersift.errors import InputError
from markersift.extras import import_optional
from markersift.io.failures import library_errors

_ARRAY = re.compile(rb"(?P<terms><binaryDataArray[\s>].*?<binary(?:\s[^>]*|/)?>)(?P<data>[^<]*)", re.S)
_METHOD = re.compile(rb'name="(MS-Numpress (linear prediction|positive integer|short logged float) compression)"')
_OTHER_COMPRESSION = re.compile(rb'<cvParam [^>]*name="(zlib|no) compression"[^>]*/>')
_BYTES_BEFORE_INTEGERS = {b"linear prediction": 16, b"positive integer": 0}
_INTEGERS = re.compile(r"(?:0.{8}|[19].{7}|[2a].{6}|[3b].{5}|[4c].{4}|[5d].{3}|[6e].{2}|[7f].|8)*+0?")
"""In hexadecimal: an integer's first digit says how many follow, and a zero pads the last byte."""


def with_numpress_ready(content: bytes) -> bytes:
    """A file that is as it was, unless it has such arrays."""
    if b'name="MS-Numpress' not in content:
        return content
    import_optional("pynumpress", "numpress")
    return _ARRAY.sub(_ready_array, content)


def _ready_array(array: re.Match[bytes]) -> bytes:
    """Some converters name numpress and zlib as two terms, of which pyteomics would follow only one."""
    terms = array["terms"]
    method = _METHOD.search(terms)
    if method is None:
        return array[0]
    other = _OTHER_COMPRESSION.search(terms)
    if other is not None and other[1] == b"zlib":
        terms = terms.replace(method[1], method[1] + b" followed by zlib compression")
    elif method[2] in _BYTES_BEFORE_INTEGERS:
        _require_whole_integers(array["data"], _BYTES_BEFORE_INTEGERS[method[2]])
    return _OTHER_COMPRESSION.sub(b"", terms) + array["data"]


def _require_whole_integers(data: bytes, start: int) -> None:
    """pynumpress aborts the process at a broken one. Under zlib, the checksum finds the damage first."""
    with library_errors():
        packed = b64decode(data)
    if not _INTEGERS.fullmatch(packed[start:].hex()):
        raise InputError("One of its numpress arrays is truncated or corrupt.")
