"""A camera program that shows, round and round, the frames that are in a file.

Without the file it fails, and with an empty one it hangs. Usage: program.py FILE FRAME_BYTES
"""

import sys
import time
from itertools import count
from pathlib import Path

path, size = Path(sys.argv[1]), int(sys.argv[2])
for index in count():
    try:
        frames = path.read_bytes()
    except FileNotFoundError:
        sys.exit("ERROR: no cameras available")
    if frames:
        start = index * size % len(frames)
        sys.stdout.buffer.write(frames[start : start + size])
        sys.stdout.buffer.flush()
    time.sleep(1 / 30)
