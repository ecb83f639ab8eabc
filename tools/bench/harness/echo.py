"""TCP echo under the load of bench-load."""

from pathlib import Path

from .process import Process
from .server import CpuMeter, ServerRow
from .toolchains import meson_program

load_program = meson_program("tools/bench/bench-load")


class Echo(ServerRow):
    job = "echo"

    def __init__(self, name: str, connections: int, message_bytes: int, **goals):
        super().__init__(name, **goals)
        self._connections = connections
        self._message_bytes = message_bytes

    def apply_load(self, build: Path, port: int, cpu: int, seconds: float, meter: CpuMeter) -> float:
        return run_load(build, port, cpu, seconds, meter, self._connections, self._message_bytes)


def run_load(build: Path, port: int, cpu: int, seconds: float, meter: CpuMeter, connections: int, *traffic) -> float:
    """Returns exchanges a second. The traffic is the size of a message to be echoed, or a request and its reply."""
    arguments = [port, connections, *traffic, round(seconds * 1000)]
    with Process([*load_program(build), *map(str, arguments)], cpu=cpu) as load:
        load.read_line()  # "started"
        with meter:
            _, requests, _, elapsed = load.read_line().split()
        load.wait_for_success()
    return int(requests) / float(elapsed)
