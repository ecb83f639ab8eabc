"""TCP echo: its throughput, its latency under a fixed load, and the memory of its connections."""

from contextlib import contextmanager, nullcontext
from pathlib import Path

from .load import run_load
from .model import Contestant, Limit, Metric
from .server import ROUND_SECONDS, WARM_UP_SECONDS, CpuMeter, Server, ServerRow, ThroughputRow, Variant

MESSAGE_BYTES = 64


class Echo(ThroughputRow):
    job = "echo"

    def __init__(self, name: str, about: str, connections: int, message_bytes: int = MESSAGE_BYTES, **more):
        super().__init__(name, about, **more)
        self._connections = connections
        self._message_bytes = message_bytes

    def apply_load(self, server: Server, seconds: float, meter: CpuMeter) -> float:
        return run_load(server, seconds, self._connections, self._message_bytes, meter=meter)["rate"]


class EchoLatency(ServerRow):
    """Requests fall due evenly, whether or not the server keeps up, and each is timed from then."""

    job = "echo"
    CONNECTIONS = 64
    PERCENTILES = ("p50", "p99", "p99.9")
    FEWEST_REQUESTS = 1000  # For a p99.9.
    metrics = [*(Metric(f"{percentile} us", None) for percentile in PERCENTILES), Metric("CPU %", None)]

    def __init__(self, name: str, about: str, rate: int, **more):
        super().__init__(name, about, **more)
        self._rate = rate

    def warm_up(self, server: Server) -> None:
        run_load(server, WARM_UP_SECONDS, self.CONNECTIONS, MESSAGE_BYTES)

    def sample(self, server: Server) -> list[float]:
        meter = CpuMeter(server.process)
        seconds = max(ROUND_SECONDS, self.FEWEST_REQUESTS / self._rate)
        figures = run_load(server, seconds, self.CONNECTIONS, MESSAGE_BYTES, rate=self._rate, meter=meter)
        return [*(figures[percentile] for percentile in self.PERCENTILES), 100 * meter.share]


class EchoMemory(ServerRow):
    """How much a new server's resident memory grows for each connection that has had one echo and is idle."""

    job = "echo"
    most_rounds = 2

    def __init__(self, name: str, about: str, connections: int, goal: Limit, variant: Variant):
        super().__init__(name, about, variant)
        self.metrics = [Metric("bytes", goal)]
        self._connections = connections

    def enter(self, contestant: Contestant, build: Path):
        def sample_new_server() -> list[float] | None:
            with ServerRow.enter(self, contestant, build) as sample:
                return sample()

        return nullcontext(sample_new_server)

    def sample(self, server: Server) -> list[float]:
        few, many = (self._resident_with(server, count) for count in (1, 1 + self._connections))
        return [(many - few) / self._connections]

    def _resident_with(self, server: Server, connections: int) -> int:
        readings = []

        @contextmanager
        def meter():
            readings.append(server.process.resident_bytes())
            yield

        # The second request falls due after 0.1 s, so the connections stay for that long.
        run_load(server, 0.2, connections, MESSAGE_BYTES, rate=10, meter=meter())
        return readings[0]
