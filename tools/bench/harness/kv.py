"""The Redis protocol under the load of bench-load, which checks every reply.

redis-benchmark spends more on a command than either server does, so it would measure itself.
"""

from pathlib import Path

from .echo import run_load
from .server import CpuMeter, ServerRow

CONNECTIONS = 64
VALUE = "xxx"  # Keys and values are as long as redis-benchmark's.


def _bulk(text: str) -> str:
    return f"${len(text)}\r\n{text}\r\n"


def _command(*words: str) -> str:
    return f"*{len(words)}\r\n" + "".join(map(_bulk, words))


class KeyValue(ServerRow):
    job = "kv"

    def __init__(self, name: str, command: str, pipelined: int, **goals):
        super().__init__(name, **goals)
        keys = [f"key:{index:012}" for index in range(pipelined)]
        self._traffic = {
            "SET": ("".join(_command("SET", key, VALUE) for key in keys), "+OK\r\n" * pipelined),
            "GET": ("".join(_command("GET", key) for key in keys), _bulk(VALUE) * pipelined),
        }
        self._command = command
        self._pipelined = pipelined

    def apply_load(self, build: Path, port: int, cpu: int, seconds: float, meter: CpuMeter) -> float:
        run_load(build, port, cpu, 0.001, meter, 1, *self._traffic["SET"])  # So that the keys exist.
        return self._pipelined * run_load(build, port, cpu, seconds, meter, CONNECTIONS, *self._traffic[self._command])
