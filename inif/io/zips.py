"""Zip members, one after another, in a form that can be recovered without the directory at the end.

`zipfile` reads the directory. It cannot read without one, and it takes several times as long for each
of an archive's many small members, so members are written and inflated here. See PKWARE's APPNOTE, 4.3.
"""

import os
import struct
import time
import zipfile
import zlib
from typing import BinaryIO, NamedTuple

from inif.base.limits import check_inflated_size

_LOCAL = struct.Struct("<4s5H3L2H")
_CENTRAL = struct.Struct("<4s6H3L5H2L")
_END = struct.Struct("<4s4H2LH")
_END_64 = struct.Struct("<4sQ2H2L4Q")
_END_64_LOCATOR = struct.Struct("<4sLQL")
_LOCAL_MAGIC = b"PK\x03\x04"
_MAX_16, _MAX_32 = 0xFFFF, 0xFFFFFFFF
_VERSION, _VERSION_64, _MADE_ON_UNIX = 20, 45, 3 << 8
_READABLE_FILE = 0o100644 << 16
_ENCRYPTED = 1
_RAW_DEFLATE = -zlib.MAX_WBITS
_FASTEST = 1
# A smaller member is written about as quickly as it is compared.
_WORTH_COPYING = 4096


class Member(NamedTuple):
    offset: int
    method: int
    crc: int
    packed_size: int
    size: int


class Location(NamedTuple):
    """What finds the packed bytes of a member again, and tells whether they are still the same."""

    start: int
    packed_size: int
    checksum: int
    method: int
    crc: int
    size: int


class ZipAppender:
    """Writes each member whole, sizes first, so that whatever reached the disk can be read back."""

    def __init__(self) -> None:
        self._directory: list[bytes] = []
        self._inflated = 0
        self.end = 0
        """Where the next member goes. Asking the file each time would cost a system call."""
        now = time.localtime()
        self._clock = now.tm_hour << 11 | now.tm_min << 5 | now.tm_sec // 2
        self._date = max(now.tm_year - 1980, 0) << 9 | now.tm_mon << 5 | now.tm_mday

    def add(
        self, file: BinaryIO, name: str, content: bytes, method: int = zipfile.ZIP_STORED
    ) -> Location | None:
        """Say where the member is, if it is worth copying."""
        packed = zlib.compress(content, _FASTEST, _RAW_DEFLATE) if method == zipfile.ZIP_DEFLATED else content
        if max(len(content), len(packed)) >= _MAX_32:
            raise ValueError(f"{name} would pass 4 GiB, the limit for one member of an archive")
        crc = zlib.crc32(content)
        self._add(file, name, packed, method, crc, len(content))
        if len(content) < _WORTH_COPYING:
            return None
        return Location(self.end - len(packed), len(packed), zlib.crc32(packed), method, crc, len(content))

    def add_copy(self, file: BinaryIO, name: str, packed: bytes, old: Location) -> Location:
        """Add what `packed_at` gave."""
        self._add(file, name, packed, old.method, old.crc, old.size)
        return Location(self.end - len(packed), *old[1:])

    def _add(self, file: BinaryIO, name: str, packed: bytes, method: int, crc: int, size: int) -> None:
        path, offset = name.encode(), self.end or file.tell()
        check_inflated_size(self._inflated + size, offset + len(packed))
        self._inflated += size
        shared = (0, method, self._clock, self._date, crc, len(packed), size, len(path))
        file.write(_LOCAL.pack(_LOCAL_MAGIC, _VERSION, *shared, 0) + path + packed)
        far = struct.pack("<2HQ", 1, 8, offset) if offset >= _MAX_32 else b""
        version = _VERSION_64 if far else _VERSION
        place = (len(far), 0, 0, 0, _READABLE_FILE, min(offset, _MAX_32))
        self._directory.append(
            _CENTRAL.pack(b"PK\x01\x02", _MADE_ON_UNIX | version, version, *shared, *place) + path + far
        )
        self.end = offset + _LOCAL.size + len(path) + len(packed)

    def finish(self, file: BinaryIO) -> None:
        listing, count, offset = b"".join(self._directory), len(self._directory), file.tell()
        file.write(listing)
        if count >= _MAX_16 or offset >= _MAX_32:
            sizes = (count, count, len(listing), offset)
            file.write(_END_64.pack(b"PK\x06\x06", _END_64.size - 12, _VERSION_64, _VERSION_64, 0, 0, *sizes))
            file.write(_END_64_LOCATOR.pack(b"PK\x06\x07", 0, offset + len(listing), 1))
        count = min(count, _MAX_16)
        file.write(_END.pack(b"PK\x05\x06", 0, 0, count, count, len(listing), min(offset, _MAX_32), 0))


def list_members(file: BinaryIO) -> dict[str, Member]:
    """The members that the directory lists or, without a usable one, those that were written whole."""
    try:
        with zipfile.ZipFile(file) as archive:
            return {
                info.filename: Member(
                    info.header_offset, info.compress_type, info.CRC, info.compress_size, info.file_size
                )
                for info in archive.infolist()
            }
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OverflowError):
        return _scan(file)


def _scan(file: BinaryIO) -> dict[str, Member]:
    members = {}
    offset, end = 0, file.seek(0, os.SEEK_END)
    while offset + _LOCAL.size <= end:
        file.seek(offset)
        magic, _, _, method, _, _, crc, packed_size, size, name_size, extra_size = _LOCAL.unpack(
            file.read(_LOCAL.size)
        )
        following = offset + _LOCAL.size + name_size + extra_size + packed_size
        # `zipfile` fills in sizes last, so a size of 0 marks where its writer died.
        if magic != _LOCAL_MAGIC or not size or following > end:
            break
        members[file.read(name_size).decode(errors="replace")] = Member(
            offset, method, crc, packed_size, size
        )
        offset = following
    return members


def read_member(file: BinaryIO, member: Member, file_size: int) -> tuple[bytes, Location | None]:
    """The content of a member, of no more than its declared size, and where it is if it is worth copying.

    Damage raises ValueError.
    """
    if not 0 <= member.offset <= file_size - _LOCAL.size - member.packed_size:
        raise ValueError("it lies outside the file")
    file.seek(member.offset)
    magic, _, flags, *_, name_size, extra_size = _LOCAL.unpack(file.read(_LOCAL.size))
    if magic != _LOCAL_MAGIC:
        raise ValueError("its header is damaged")
    if flags & _ENCRYPTED:
        raise ValueError("it is encrypted")
    start = file.seek(name_size + extra_size, os.SEEK_CUR)
    content = packed = file.read(member.packed_size)
    if member.method == zipfile.ZIP_DEFLATED:
        try:
            content = zlib.decompressobj(_RAW_DEFLATE).decompress(content, member.size + 1)
        except zlib.error as error:
            raise ValueError(f"its compressed data is damaged ({error})") from None
    elif member.method != zipfile.ZIP_STORED:
        raise ValueError(f"it uses compression method {member.method}; INIF archives use deflate or none")
    if len(content) != member.size or zlib.crc32(content) != member.crc:
        raise ValueError("it is damaged: its size or checksum is wrong")
    if member.size < _WORTH_COPYING:
        return content, None
    return content, Location(start, len(packed), zlib.crc32(packed), member.method, member.crc, member.size)


def packed_at(file: BinaryIO, location: Location) -> bytes | None:
    """None if the file has other bytes there. It can have, even with its size and its time unchanged."""
    file.seek(location.start)
    packed = file.read(location.packed_size)
    return packed if len(packed) == location.packed_size and zlib.crc32(packed) == location.checksum else None
