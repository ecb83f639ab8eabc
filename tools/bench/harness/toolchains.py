"""Builds each program when it is first asked for: the C++ ones with Meson, and the Java and Rust ones beside them."""

import functools
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from .model import BenchError, Build

SOURCES = Path(__file__).resolve().parent.parent
ROOT = SOURCES.parent.parent
NETTY_JARS = [Path(f"/usr/share/java/netty-{part}.jar") for part in ("common", "buffer", "resolver", "transport")]
JCTOOLS_JAR = Path("/usr/share/java/jctools-core.jar")
DEBIAN_CRATES = Path("/usr/share/cargo/registry")

GCC = Build("", "gcc", "g++")
CLANG = Build("-clang", "clang-19", "clang++-19")
SHARED = Build("-shared", "gcc", "g++", shared=True)

JVM_OPTIONS = [
    # The collector with the cheapest barriers, and a heap that is in memory before the clock starts.
    "-XX:+UseParallelGC",
    "-Xms768m",
    "-Xmn512m",
    "-XX:+AlwaysPreTouch",
    "-XX:+UseTransparentHugePages",
    # Netty's fast paths for direct buffers, and none of its leak sampling.
    "--add-opens=java.base/java.nio=ALL-UNNAMED",
    "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED",
    "-Dio.netty.tryReflectionSetAccessible=true",
    "-Dio.netty.leakDetection.level=disabled",
    "-Djava.net.preferIPv4Stack=true",
]


def meson_program(target: str, kind: Build = GCC):
    @functools.cache
    def make(build: Path) -> list[str]:
        folder = meson_folder(build, kind)
        _build(f"{folder.name}/{target}", ["ninja", target], folder)
        return [str(folder / target)]

    return make


def meson_folder(build: Path, kind: Build) -> Path:
    """Returns the build folder of that kind, which is set up unless it already is."""
    folder = build.with_name(build.name + kind.suffix)
    if not (folder / "build.ninja").is_file():
        _require(shutil.which(kind.compiler), kind.compiler, kind.compiler.replace("clang++", "clang"))
        cache = "ccache " if shutil.which("ccache") else ""
        library = "shared" if kind.shared else "static"
        command = ["meson", "setup", folder, "-Dbench=enabled", "-Dtests=disabled", f"-Ddefault_library={library}"]
        _build(folder.name, command, ROOT, CC=cache + kind.c_compiler, CXX=cache + kind.compiler)
    return folder


def meson_info(folder: Path, topic: str):
    try:
        return json.loads((folder / f"meson-info/intro-{topic}.json").read_text())
    except OSError:
        raise BenchError(f"{folder} is not a Meson build folder") from None


def is_optimized(folder: Path) -> bool:
    """Tells whether Meson compiles the folder's programs with optimization and without sanitizers."""
    listed = meson_info(folder, "buildoptions")
    options = {option["name"]: option["value"] for option in listed}
    return options["optimization"] in ("2", "3") and options.get("b_sanitize") in (None, "none", [])


@functools.cache
def netty_program(build: Path) -> list[str]:
    _require(shutil.which("javac") and shutil.which("java"), "a JDK", "default-jdk-headless")
    _require(all(jar.is_file() for jar in NETTY_JARS), "Netty", "libnetty-java")
    classes = build / "tools/bench/netty"
    classes.mkdir(parents=True, exist_ok=True)
    class_path = ":".join(map(str, [classes, *NETTY_JARS, JCTOOLS_JAR]))
    _build("netty", ["javac", "-cp", class_path, "-d", classes, *sorted(SOURCES.glob("netty/*.java"))], classes)
    return ["java", *JVM_OPTIONS, "-cp", class_path, "Main"]


@functools.cache
def tokio_program(build: Path) -> list[str]:
    _require(shutil.which("cargo"), "Cargo", "cargo")
    _require(any(DEBIAN_CRATES.glob("tokio-1.*")), "Tokio", "librust-tokio-dev")
    # Cargo writes its lock file beside the manifest, so it gets a copy. The lock would go stale with Debian's updates.
    crate = build / "tools/bench/tokio"
    shutil.copytree(SOURCES / "tokio", crate, dirs_exist_ok=True, ignore=shutil.ignore_patterns("target"))
    (crate / "Cargo.lock").unlink(missing_ok=True)
    _build("tokio", ["cargo", "build", "--release", "--target-dir", "target"], crate)
    return [str(crate / "target/release/bench-tokio")]


@functools.cache
def nginx_program(build: Path) -> list[str]:
    """Installing Debian's nginx starts a service on port 80, so a missing one is only unpacked, in the build folder."""
    folder = build / "tools/bench/nginx"
    folder.mkdir(parents=True, exist_ok=True)
    unpacked = folder / "usr/sbin/nginx"
    nginx = shutil.which("nginx") or shutil.which("/usr/sbin/nginx") or shutil.which(unpacked)
    if not nginx:
        _require(shutil.which("apt-get"), "nginx", "nginx-light")
        _build("nginx", ["sh", "-c", "rm -f *.deb && apt-get download nginx && dpkg -x nginx_*.deb ."], folder)
        _require(unpacked.is_file(), "nginx", "nginx-light")
    return [sys.executable, str(SOURCES / "peers/start_nginx.py"), str(nginx or unpacked), str(folder)]


def wrk_program() -> list[str]:
    _require(shutil.which("wrk"), "wrk", "wrk")
    return ["wrk"]


def redis_program(build: Path) -> list[str]:
    redis = shutil.which("redis-server")
    _require(redis, "Redis", "redis-server")
    folder = build / "tools/bench/redis"
    folder.mkdir(parents=True, exist_ok=True)
    return [sys.executable, str(SOURCES / "peers/start_redis.py"), redis, str(folder)]


def _require(found, what: str, package: str) -> None:
    if not found:
        raise BenchError(f"{what} is missing; install the Debian package {package}")


def _build(name: str, command: list, folder: Path, **environment: str) -> None:
    print(f"building {name}", file=sys.stderr)
    done = subprocess.run(
        command,
        cwd=folder,
        env={**os.environ, **environment},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    if done.returncode != 0:
        raise BenchError(f"{command[0]} failed:\n{done.stdout.rstrip()}")
