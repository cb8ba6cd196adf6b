"""Usage: pack_page.py OUT FILE...

Writes what assets.cpp unpacks: each file's name and text, each ended by a zero, packed by zlib.
"""

import hashlib
import sys
import zlib
from pathlib import Path

files = [Path(name) for name in sys.argv[2:]]
whole = b"".join(b"%s\0%s\0" % (file.name.encode(), file.read_bytes()) for file in files)
Path(sys.argv[1]).write_text(
    f'constexpr std::string_view edition = "{hashlib.sha1(whole).hexdigest()}";\n'
    f"constexpr std::size_t unpacked_bytes = {len(whole)};\n"
    f"constexpr unsigned char packed[]{{{','.join(map(str, zlib.compress(whole, 9)))}}};\n"
)
