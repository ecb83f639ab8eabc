"""Runs bench-load, which checks every byte that comes back."""

from contextlib import AbstractContextManager, nullcontext

from .process import Process
from .server import Server
from .toolchains import meson_program

load_program = meson_program("tools/bench/bench-load")


def run_load(
    server: Server,
    seconds: float,
    connections: int,
    *traffic,
    rate: int | None = None,
    meter: AbstractContextManager = nullcontext(),
) -> dict[str, float]:
    """Returns its figures by name, and `rate`, the exchanges a second. `meter` is entered while the load is steady.

    The traffic is the size of a message to be echoed, or a request and its reply.
    """
    arguments = [*(["--rate", rate] if rate else []), server.port, connections, *traffic, round(seconds * 1000)]
    with Process([*load_program(server.build), *map(str, arguments)], cpu=server.load_cpu) as load:
        load.read_line()  # "started"
        with meter:
            words = load.read_line().split()
        load.wait_for_success()
    figures = dict(zip(words[::2], map(float, words[1::2])))
    return {**figures, "rate": figures["requests"] / figures["seconds"]}
