"""Hides the copies of OpenSSL and simdjson that the libparquet of Apache's wheel exports.

The dynamic linker would otherwise mix their functions with those of the versions that the server links.
Usage: hide_bundled.py LIBRARY
"""

import re
import struct
import sys
from pathlib import Path

# Parquet's own interface is all C++.
BUNDLED = re.compile(rb"(?!_Z).|_Z(?!NK?(5arrow|7parquet)).*simdjson")
SECTION = struct.Struct("<4xI16xQQI20x")  # The type, the offset, the size and the linked section.
SYMBOL = struct.Struct("<I2xH16x")  # The name, and the section that defines it.
DYNAMIC_SYMBOLS = 11
VISIBILITY_BYTE, HIDDEN = 5, 2


def hide(elf: bytearray) -> int:
    """Returns how many symbols it hid."""
    table, count = struct.unpack_from("<40xQ12xH", elf)
    sections = [SECTION.unpack_from(elf, table + index * SECTION.size) for index in range(count)]
    _, start, size, link = next(section for section in sections if section[0] == DYNAMIC_SYMBOLS)
    names = sections[link][1]
    hidden = 0
    for place in range(start, start + size, SYMBOL.size):
        name, home = SYMBOL.unpack_from(elf, place)
        if home and BUNDLED.match(elf, names + name, elf.index(0, names + name)):
            elf[place + VISIBILITY_BYTE] = HIDDEN
            elf[place : place + 4] = bytes(4)  # GNU ld would still find it by its name.
            elf[place + 16 : place + 24] = bytes(8)  # It would warn that the nameless differ in size.
            hidden += 1
    return hidden


if __name__ == "__main__":
    library = Path(sys.argv[1])
    content = bytearray(library.read_bytes())
    if not hide(content):
        sys.exit(f"{library} exports nothing foreign, so this step can go")
    library.write_bytes(content)
