"""The Redis protocol under the load of bench-load, which checks every reply.

redis-benchmark spends more on a command than either server does, so it would measure itself.
"""

from .load import run_load
from .model import Role
from .server import CpuMeter, Server, ThroughputRow

CONNECTIONS = 64
VALUE = "xxx"  # Keys and values are as long as redis-benchmark's.


def _bulk(text: str) -> str:
    return f"${len(text)}\r\n{text}\r\n"


def _command(*words: str) -> str:
    return f"*{len(words)}\r\n" + "".join(map(_bulk, words))


REPLIES = {"SET": "+OK\r\n", "GET": _bulk(VALUE)}


class KeyValue(ThroughputRow):
    job = "kv"

    def __init__(self, name: str, about: str, command: str, pipelined: int, **goals):
        super().__init__(name, about, **goals)
        keys = [f"key:{index:012}" for index in range(pipelined)]
        self._traffic = {
            "SET": ("".join(_command("SET", key, VALUE) for key in keys), REPLIES["SET"] * pipelined),
            "GET": ("".join(_command("GET", key) for key in keys), REPLIES["GET"] * pipelined),
        }
        self._command = command
        self._pipelined = pipelined

    def floor_arguments(self) -> list[str]:
        return ["*", REPLIES[self._command]]

    def apply_load(self, server: Server, seconds: float, meter: CpuMeter) -> float:
        if server.role is not Role.FLOOR:
            run_load(server, 0.001, 1, *self._traffic["SET"])  # So that the keys exist.
        figures = run_load(server, seconds, CONNECTIONS, *self._traffic[self._command], meter=meter)
        return self._pipelined * figures["rate"]
