"""Describes the machine and the contestants, in words that name no path and no host."""

import os
import platform
import re
import subprocess
from pathlib import Path

from . import toolchains
from .model import Build


def machine() -> str:
    cpu = Path("/proc/cpuinfo").read_text()
    kind = "A virtual machine" if re.search(r"\bhypervisor\b", cpu) else "A machine"
    model = _find(r"model name\s*: (.*)", cpu, platform.machine())
    if family := re.search(r"cpu family\s*: (\d+)\nmodel\s*: (\d+)", cpu):
        model += f", family {family[1]}, model {family[2]}"
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    kernel = _find(r"(\d+\.\d+)", platform.release())
    return f"{kind} with {len(os.sched_getaffinity(0))} CPUs ({model}) and {memory:.0f} GiB, Linux {kernel}"


def gyre(kind: Build, build: Path) -> str:
    return f"Gyre as a {'shared' if kind.shared else 'static'} library, {_compiler(kind, build)}"


def asio(build: Path) -> str:
    macros = _output(toolchains.GCC.compiler, "-xc++", "-E", "-dM", "-include", "asio/version.hpp", os.devnull)
    number = int(_find(r"ASIO_VERSION (\d+)", macros, "0"))
    return f"{number // 100_000}.{number // 100 % 1000}.{number % 100}, {_compiler(toolchains.GCC, build)}"


def tbb(build: Path) -> str:
    version = _number(_output("pkg-config", "--modversion", "tbb"))
    return f"{version} on one thread, {_compiler(toolchains.GCC, build)}"


def bare(build: Path) -> str:
    return f"A spinning io_uring with no runtime around it, {_compiler(toolchains.GCC, build)}"


def netty(build: Path) -> str:
    listed = " ".join(jar.name for jar in toolchains.NETTY_JARS[0].parent.glob("netty-common*.jar"))
    return f"{_number(listed)} (NIO), Java {_number(_output('java', '-version'))}"


def tokio(build: Path) -> str:
    locked = _find(r'name = "tokio"\nversion = "(.*)"', (build / "tools/bench/tokio/Cargo.lock").read_text())
    return f"{locked} (current-thread), rustc {_number(_output('rustc', '--version'))}"


def nginx(build: Path) -> str:
    return _number(_output(toolchains.nginx_program(build)[2], "-v"))


def redis(build: Path) -> str:
    return _number(_output("redis-server", "--version"))


def _compiler(kind: Build, build: Path) -> str:
    folder = toolchains.meson_folder(build, kind)
    sources = (each for target in toolchains.meson_info(folder, "targets") for each in target["target_sources"])
    banner = _output(*next(each["compiler"] for each in sources if each.get("language") == "cpp"), "--version")
    level = next(
        each["value"] for each in toolchains.meson_info(folder, "buildoptions") if each["name"] == "optimization"
    )
    return f"{'clang' if 'clang' in banner else 'g++'} {_number(banner)} at `-O{level}`"


def _output(*command: str) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=60).stdout


def _number(text: str) -> str:
    return _find(r"(\d+(?:\.\d+)+)", text)


def _find(pattern: str, text: str, otherwise: str = "unknown") -> str:
    match = re.search(pattern, text)
    return match[1] if match else otherwise
