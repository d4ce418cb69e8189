"""What the stand-ins for `go` and `cargo` share."""

import subprocess
import sys


def relay(command, read, stderr=None):
    """Runs `command`, prints what `read` makes of each line of its output, and gives its exit code."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=stderr) as process:
        for line in process.stdout:
            sys.stdout.buffer.write(read(line.decode(errors="replace")).encode(errors="replace"))
            sys.stdout.flush()
    return process.returncode if process.returncode >= 0 else 128 - process.returncode
