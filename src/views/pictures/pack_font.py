"""Usage: pack_font.py FONT OUT

Writes the font's size, as four bytes little-endian, and then its bytes packed by zlib.
"""

import sys
import zlib
from pathlib import Path

font = Path(sys.argv[1]).read_bytes()
Path(sys.argv[2]).write_bytes(len(font).to_bytes(4, "little") + zlib.compress(font, 9))
