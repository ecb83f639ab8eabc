"""The Redis protocol under the load of redis-benchmark."""

from pathlib import Path

from .process import Process
from .server import CpuMeter, ServerRow
from .toolchains import redis_benchmark_program

CONNECTIONS = 64
KEYS = 10_000


class KeyValue(ServerRow):
    job = "kv"

    def __init__(self, name: str, command: str, pipelined: int, usual_rate: int, **goals):
        """redis-benchmark takes a count and not a time, so `usual_rate` sets how long a round is."""
        super().__init__(name, **goals)
        self._command = command
        self._pipelined = pipelined
        self._usual_rate = usual_rate

    def apply_load(self, build: Path, port: int, cpu: int, seconds: float, meter: CpuMeter) -> float:
        _send(port, cpu, "set", pipelined=32, count=10 * KEYS)  # So that the keys exist.
        count = round(self._usual_rate * seconds)
        with meter:
            rate = _send(port, cpu, self._command, self._pipelined, count)
        # The meter also ran while the load was starting and reporting, when the server had nothing to do.
        meter.share *= meter.seconds / (count / rate)
        return rate


def _send(port: int, cpu: int, command: str, pipelined: int, count: int) -> float:
    """Returns requests a second. An error reply makes redis-benchmark fail."""
    options = {"-h": "127.0.0.1", "-p": port, "-c": CONNECTIONS, "-r": KEYS, "-t": command, "-P": pipelined, "-n": count}
    arguments = [str(word) for option in options.items() for word in option]
    with Process([*redis_benchmark_program(), *arguments, "--csv"], cpu=cpu) as load:
        while not (line := load.read_line()).startswith(f'"{command.upper()}"'):
            pass
        load.wait_for_success()
    return float(line.split(",")[1].strip('"'))
