"""Who takes part, and the command that each runs for each job."""

from .model import Contestant, Role
from .toolchains import meson_program, netty_program, nginx_program, redis_program, tokio_program


def _with(program, *arguments):
    return lambda build: [*program(build), *arguments]


def _executor_and_echo(program):
    return {"executor": program, "echo": _with(program, "echo-server")}


def _gyre_sample(name):
    return _with(meson_program(f"samples/{name}"), "--listen", "127.0.0.1:0", "--loops", "1")


def _bare(kind):
    return _with(meson_program("tools/bench/bench-bare"), f"{kind}-server")


CONTESTANTS = [
    Contestant(
        "gyre",
        Role.SUBJECT,
        {
            "executor": meson_program("tools/bench/gyre/bench-gyre"),
            "echo": _gyre_sample("gyre-echo"),
            "http": _gyre_sample("gyre-http"),
            "kv": _gyre_sample("gyre-kv"),
        },
    ),
    Contestant("netty", Role.PEER, _executor_and_echo(netty_program), warm_up_rounds=6),
    Contestant("asio", Role.PEER, _executor_and_echo(meson_program("tools/bench/bench-asio"))),
    Contestant("tokio", Role.PEER, _executor_and_echo(tokio_program)),
    Contestant("nginx", Role.PEER, {"http": nginx_program}),
    Contestant("redis", Role.PEER, {"kv": redis_program}),
    Contestant("bare", Role.FLOOR, {"echo": _bare("echo"), "http": _bare("reply"), "kv": _bare("reply")}),
]
