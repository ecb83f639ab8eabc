"""Who takes part, and the command that each runs for each job."""

from functools import partial

from . import versions
from .model import Build, Contestant, Role
from .toolchains import CLANG, GCC, ROOT, SHARED, SOURCES
from .toolchains import meson_program, netty_program, nginx_program, redis_program, tokio_program


def _with(program, *arguments):
    return lambda build: [*program(build), *arguments]


def _executor_and_echo(program):
    return {"executor": program, "echo": _with(program, "echo-server")}


def _gyre(name: str, title: str, kind: Build) -> Contestant:
    def sample(program):
        return _with(meson_program(f"samples/{program}", kind), "--listen", "127.0.0.1:0", "--loops", "1")

    jobs = {
        "executor": meson_program("tools/bench/gyre/bench-gyre", kind),
        "echo": sample("gyre-echo"),
        "http": sample("gyre-http"),
        "kv": sample("gyre-kv"),
    }
    if not kind.shared:
        jobs["compile"] = lambda build: [f"-I{ROOT / 'include'}", str(ROOT / "samples/echo.cpp")]
    return Contestant(name, title, Role.SUBJECT, jobs, partial(versions.gyre, kind), build=kind)


def _compile_asio(build):
    return ["-DASIO_HAS_CO_AWAIT=1", "-DASIO_HAS_STD_COROUTINE=1", str(SOURCES / "asio/echo.cpp")]


_asio = {**_executor_and_echo(meson_program("tools/bench/bench-asio")), "compile": _compile_asio}
_bare = partial(_with, meson_program("tools/bench/bench-bare"))

CONTESTANTS = [
    _gyre("gyre", "g++", GCC),
    _gyre("gyre-clang", "clang", CLANG),
    _gyre("gyre-shared", "Shared", SHARED),
    Contestant(
        "netty",
        "Netty",
        Role.PEER,
        _executor_and_echo(netty_program),
        versions.netty,
        warm_up_rounds=6,
        only_by_name=True,
    ),
    Contestant("asio", "Asio", Role.PEER, _asio, versions.asio),
    Contestant("tokio", "Tokio", Role.PEER, _executor_and_echo(tokio_program), versions.tokio),
    Contestant(
        "tbb",
        "oneTBB",
        Role.PEER,
        {"executor": meson_program("tools/bench/bench-tbb")},
        versions.tbb,
        only_by_name=True,
    ),
    Contestant("nginx", "nginx", Role.PEER, {"http": nginx_program}, versions.nginx),
    Contestant("redis", "Redis", Role.PEER, {"kv": redis_program}, versions.redis),
    Contestant(
        "bare",
        "Bare",
        Role.FLOOR,
        {"echo": _bare("echo-server"), "http": _bare("reply-server"), "kv": _bare("reply-server")},
        versions.bare,
    ),
]
