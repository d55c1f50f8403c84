#!/usr/bin/env python3
"""Keeps a macOS module's C++ runtime to itself. CMake calls it as it would call strip.

Zig's linker lets the loader replace each weak symbol by any other library's, even a hidden one.
Parts of the system's libc++ would then be mixed into ours. Each such pointer already leads to the
module's own definition, so it is enough to drop the list of them.
"""

import hashlib
import struct
import sys
from pathlib import Path

WEAK_DEFINES, BINDS_TO_WEAK = 0x8000, 0x10000
DYLD_INFO_ONLY, CODE_SIGNATURE = 0x80000022, 0x1D


def sign_again(image: bytearray, signature: int) -> None:
    """The linker's signature is one directory of the pages' SHA-256 hashes, with no key."""
    directory = signature + struct.unpack_from(">I", image, signature + 16)[0]
    hashes, _, _, n_pages, end, size, kind, _, shift = struct.unpack_from(
        ">5I4B", image, directory + 16
    )
    assert (size, kind) == (32, 2)
    for page in range(n_pages):
        digest = hashlib.sha256(image[page << shift : min((page + 1) << shift, end)]).digest()
        struct.pack_into("32s", image, directory + hashes + size * page, digest)


def seal(image: bytearray) -> None:
    n_commands, _, flags = struct.unpack_from("<3I", image, 16)
    struct.pack_into("<I", image, 24, flags & ~(WEAK_DEFINES | BINDS_TO_WEAK))
    places, place = {}, 32
    for _ in range(n_commands):
        command, size = struct.unpack_from("<2I", image, place)
        places[command] = place
        place += size
    struct.pack_into("<2I", image, places[DYLD_INFO_ONLY] + 24, 0, 0)
    if CODE_SIGNATURE in places:
        sign_again(image, struct.unpack_from("<I", image, places[CODE_SIGNATURE] + 8)[0])


if __name__ == "__main__":
    path = Path(sys.argv[-1])
    seal(content := bytearray(path.read_bytes()))
    path.write_bytes(content)
