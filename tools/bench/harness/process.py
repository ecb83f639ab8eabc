"""Child processes: every wait on one is bounded, and none outlives its `with` block."""

import os
import select
import subprocess
import tempfile
import time
from pathlib import Path

from .model import BenchError

PATIENCE_SECONDS = 60
STOP_SECONDS = 5


class Process:
    def __init__(self, command: list[str], cpu: int | None = None, environment: dict[str, str] | None = None):
        self._name = Path(command[0]).name
        self._unread = b""
        self._errors = tempfile.TemporaryFile()
        try:
            self._child = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=self._errors,
                env={**os.environ, **(environment or {})},
                preexec_fn=None if cpu is None else lambda: os.sched_setaffinity(0, {cpu}),
            )
        except OSError as error:
            self._errors.close()
            raise BenchError(f"cannot start {command[0]}: {error.strerror}") from None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._child.terminate()
        try:
            self._child.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._child.kill()
            self._child.wait()
        self._child.stdout.close()
        self._errors.close()

    def read_line(self) -> str:
        """Returns the next line of standard output."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        output = self._child.stdout.fileno()
        while b"\n" not in self._unread:
            if not select.select([output], [], [], max(deadline - time.monotonic(), 0))[0]:
                raise self.failure(f"printed no line in {PATIENCE_SECONDS} s")
            chunk = os.read(output, 4096)
            if not chunk:
                raise self.failure(f"ended early with status {self.wait()}")
            self._unread += chunk
        line, _, self._unread = self._unread.partition(b"\n")
        return line.decode(errors="replace")

    def wait(self) -> int:
        """Returns the exit status."""
        try:
            return self._child.wait(PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            raise self.failure(f"did not end in {PATIENCE_SECONDS} s") from None

    def wait_for_success(self) -> None:
        if (status := self.wait()) != 0:
            raise self.failure(f"ended with status {status}")

    def check_running(self) -> None:
        if (status := self._child.poll()) is not None:
            raise self.failure(f"ended early with status {status}")

    def cpu_seconds_by_thread(self) -> dict[str, float]:
        """Reads the scheduler's counts, which are finer than the 10 ms ticks of /proc/PID/stat."""
        seconds = {}
        for thread in Path(f"/proc/{self._child.pid}/task").iterdir():
            try:
                seconds[thread.name] = int((thread / "schedstat").read_text().split()[0]) / 1e9
            except (FileNotFoundError, ProcessLookupError):
                pass  # The thread has just ended.
        return seconds

    def resident_bytes(self) -> int:
        """Its anonymous memory, so neither code nor the kernel's buffers."""
        status = Path(f"/proc/{self._child.pid}/smaps_rollup").read_text().split()
        return int(status[status.index("Anonymous:") + 1]) * 1024

    def failure(self, what: str) -> BenchError:
        """Makes an error that includes the start of what the process wrote to standard error."""
        errors = os.pread(self._errors.fileno(), 2000, 0).decode(errors="replace").strip()
        return BenchError(f"{self._name} {what}" + (f": {errors}" if errors else ""))
