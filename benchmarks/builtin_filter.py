"""The CPU time of a key press in the builtins' filter: python benchmarks/builtin_filter.py

The app runs in a pseudo-terminal, as it does for a user, with every entry of the catalog listed.
A key's cost is the CPU time of all the app's threads until the new list has reached the terminal.
The entry under the cursor follows when typing pauses, which it does here after every key.
"""

import fcntl
import os
import pty
import select
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time

SIZES = ((80, 24), (160, 48))
QUERIES = ("mfma_f32_16x16", "fp8 dot", "v_permlane", "update_dpp", "swizle")
BACKSPACE = "\x7f"
DRAWN_SECONDS, SETTLED_SECONDS = 0.08, 0.3  # of silence: less, and more, than the pane's pause


def wait_for_quiet(terminal: int, seconds: float) -> None:
    while select.select([terminal], [], [], seconds)[0]:
        os.read(terminal, 1 << 16)


def measure(columns: int, rows: int) -> list[tuple[float, float]]:
    terminal, far_end = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
    with tempfile.TemporaryDirectory() as state:
        app = subprocess.Popen(
            [sys.executable, "-m", "hipguide", "--backend", "emulator"],
            env={**os.environ, "TERM": "xterm-256color", "XDG_STATE_HOME": state},
            stdin=far_end,
            stdout=far_end,
            stderr=far_end,
        )
        clock = ~app.pid << 3 | 2  # Linux's clock of a process's CPU time

        def press(key: str) -> tuple[float, float]:
            start = time.clock_gettime(clock)
            os.write(terminal, key.encode())
            select.select([terminal], [], [], 10)
            wait_for_quiet(terminal, DRAWN_SECONDS)
            drawn = time.clock_gettime(clock)
            wait_for_quiet(terminal, SETTLED_SECONDS)
            return 1000 * (drawn - start), 1000 * (time.clock_gettime(clock) - drawn)

        def busy() -> bool:
            start = time.clock_gettime(clock)
            wait_for_quiet(terminal, 1)
            return time.clock_gettime(clock) - start > 0.005

        try:
            select.select([terminal], [], [], 60)
            wait_for_quiet(terminal, 3)
            for key in "2u/":
                press(key)
                # On a busy machine, the pane loads for longer than any silence would tell.
                while busy():
                    pass
            return [press(key) for query in QUERIES for key in query + BACKSPACE * len(query)]
        finally:
            app.terminate()
            wait_for_quiet(terminal, SETTLED_SECONDS)
            app.wait()


def main() -> None:
    for columns, rows in SIZES:
        keys, pauses = zip(*measure(columns, rows), strict=True)
        for name, costs in (("keys", keys), ("pauses", pauses)):
            median, high = statistics.median(costs), statistics.quantiles(costs, n=20)[-1]
            print(
                f"{columns}x{rows}, {len(costs)} {name}: median {median:.0f} ms, "
                f"95th percentile {high:.0f} ms, slowest {max(costs):.0f} ms"
            )


if __name__ == "__main__":
    main()
