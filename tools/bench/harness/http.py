"""HTTP under the load of wrk."""

import re

from .process import Process
from .server import CpuMeter, Server, ThroughputRow
from .toolchains import SOURCES, wrk_program

CONNECTIONS = 64

# As long as gyre-http's.
CANNED_REPLY = (
    "HTTP/1.1 200 OK\r\nDate: Thu, 01 Jan 1970 00:00:00 GMT\r\nContent-Type: text/plain\r\nContent-Length: 13\r\n\r\n"
    "Hello, World!"
)


class Http(ThroughputRow):
    job = "http"

    def __init__(self, name: str, about: str, pipelined: int, **goals):
        super().__init__(name, about, **goals)
        self._pipelined = pipelined

    def floor_arguments(self) -> list[str]:
        return ["G", CANNED_REPLY]  # The only G in a request is that of GET.

    def apply_load(self, server: Server, seconds: float, meter: CpuMeter) -> float:
        options = ["-t1", f"-c{CONNECTIONS}", f"-d{max(round(seconds), 1)}s", "-s", str(SOURCES / "http/pipeline.lua")]
        command = [*wrk_program(), *options, f"http://127.0.0.1:{server.port}/", "--", str(self._pipelined)]
        with Process(command, cpu=server.load_cpu) as load:
            with meter:
                while not (summary := re.fullmatch(r"done (\d+) (\d+) (\d+)", load.read_line())):
                    pass
            load.wait_for_success()
            requests, microseconds, errors = map(int, summary.groups())
            if errors:
                raise load.failure(f"had {errors} errors in {requests} requests")
        return requests / microseconds * 1e6
