"""HTTP under the load of wrk."""

import re
from pathlib import Path

from .process import Process
from .server import CpuMeter, ServerRow
from .toolchains import SOURCES, wrk_program

CONNECTIONS = 64


class Http(ServerRow):
    job = "http"

    def __init__(self, name: str, pipelined: int, **goals):
        super().__init__(name, **goals)
        self._pipelined = pipelined

    def apply_load(self, build: Path, port: int, cpu: int, seconds: float, meter: CpuMeter) -> float:
        options = ["-t1", f"-c{CONNECTIONS}", f"-d{max(round(seconds), 1)}s", "-s", str(SOURCES / "http/pipeline.lua")]
        command = [*wrk_program(), *options, f"http://127.0.0.1:{port}/", "--", str(self._pipelined)]
        with Process(command, cpu=cpu) as load:
            with meter:
                while not (summary := re.fullmatch(r"done (\d+) (\d+) (\d+)", load.read_line())):
                    pass
            load.wait_for_success()
            requests, microseconds, errors = map(int, summary.groups())
            if errors:
                raise load.failure(f"had {errors} errors in {requests} requests")
        return requests / microseconds * 1e6
