"""The rows that do I/O, with their goals. rows.py says what the counts mean."""

from .echo import Echo, EchoLatency, EchoMemory
from .executor import Executor
from .http import Http
from .kv import KeyValue
from .model import Goal, Limit, Section
from .server import Variant

WITHIN_5_PERCENT_OF_FLOOR = Goal(1 / 1.05, against_floor=True)

LEVEL = Goal(1)

ON_EPOLL = Variant(environment={"GYRE_DRIVER": "epoll"}, others=("asio",))
WITHOUT_SPIN = Variant(arguments=("--spin", "0"), others=())
PEERS_ONLY = Variant(others=("netty", "asio", "tokio"))
NATIVE_PEERS = Variant(others=("asio", "tokio"))  # A JVM's heap is resident from the start.

# Both ends are on one loop. TCP and UDP go over loopback, and the file has 64 MiB, all in the page cache.
IO = [
    Executor("tcp-bulk-1k", LEVEL, 25_000, "A write of 1 KiB, on 32 connections"),
    Executor("tcp-bulk-256k", LEVEL, 2_000, "A write of 256 KiB"),
    Executor("tcp-connect-1", LEVEL, 2_500, "Connect, read a byte and reset, one at a time"),
    Executor("tcp-connect-64", LEVEL, 2_500, "The same, 64 at a time"),
    Executor("unix-bulk-1k", LEVEL, 50_000, "A write of 1 KiB, on 32 Unix connections"),
    Executor("unix-bulk-256k", LEVEL, 2_000, "A write of 256 KiB"),
    Executor("unix-echo", LEVEL, 25_000, "A round trip of 64 bytes, on 32 Unix connections"),
    Executor("pipe-bulk-1k", LEVEL, 100_000, "A write of 1 KiB to a pipe"),
    Executor("pipe-bulk-64k", LEVEL, 5_000, "A write of 64 KiB"),
    Executor("pipe-echo", LEVEL, 25_000, "A round trip of 64 bytes, on 32 pairs of pipes"),
    Executor("udp-64", LEVEL, 12_000, "A round trip of 64 bytes, on 32 pairs of sockets"),
    Executor("udp-8k", LEVEL, 10_000, "A round trip of 8 KiB"),
    Executor("udp-burst-64", Goal(2), 100_000, "One of 32 datagrams; Asio has no batch call", asio=25_000),
    Executor("udp-burst-1200", Goal(2), 100_000, "The same with 1200 bytes", asio=25_000),
    Executor("lines-32", Goal(2), 4_000_000, "A line of 32 bytes, over TCP in writes of 64 KiB", asio=400_000),
    Executor("lines-4k", LEVEL, 75_000, "A line of 4 KiB", asio=30_000),
    Executor("tls-small", LEVEL, 10_000, "A round trip of 64 bytes, on 64 TLS 1.3 connections"),
    Executor("tls-large", LEVEL, 100, "1 MiB and an answer of a byte"),
    Executor("file-read-4k", Goal(2), 100_000, "One of 32 tasks reads a random cached block of 4 KiB"),
    Executor("file-read-128k", LEVEL, 8_000, "The same with 128 KiB"),
    Executor("file-write-4k", LEVEL, 25_000, "One of 32 tasks overwrites a random cached block of 4 KiB"),
    Executor("file-write-128k", LEVEL, 4_000, "The same with 128 KiB"),
]

# Each connection keeps one message in flight. With many the load is the limit, so the server's CPU time decides.
SERVERS = [
    Echo("echo-1", "64 bytes, on one connection", 1, rate_goal=Goal(2)),
    Echo("echo-64", "On 64 connections", 64, cpu_goal=WITHIN_5_PERCENT_OF_FLOOR),
    Echo("echo-1000", "On 1000", 1000, cpu_goal=WITHIN_5_PERCENT_OF_FLOOR),
    Echo("echo-10000", "On 10,000", 10_000, cpu_goal=WITHIN_5_PERCENT_OF_FLOOR),
    Echo("echo-1b", "1 byte, on 64 connections", 64, 1, rate_goal=LEVEL, variant=PEERS_ONLY),
    Echo("echo-4k", "4 KiB, on 64", 64, 4 << 10, rate_goal=LEVEL, variant=PEERS_ONLY),
    Echo("echo-64k", "64 KiB, on 16", 16, 64 << 10, rate_goal=LEVEL, variant=PEERS_ONLY),
    Echo("echo-1m", "1 MiB, on 4", 4, 1 << 20, rate_goal=LEVEL, variant=PEERS_ONLY),
    Echo("echo-epoll-1", "`echo-1` with the epoll driver", 1, rate_goal=LEVEL, variant=ON_EPOLL),
    Echo("echo-epoll-64", "`echo-64` with the epoll driver", 64, rate_goal=LEVEL, variant=ON_EPOLL),
    Http("http", "A 13-byte body, on 64 connections", 1, rate_goal=Goal(1.3), cpu_goal=Goal(1.3)),
    Http("http-pipelined", "16 requests at a time", 16, rate_goal=Goal(4), cpu_goal=Goal(4)),
    KeyValue("kv-set", "SET, on 64 connections", "SET", 1, rate_goal=Goal(1.5), cpu_goal=Goal(1.5)),
    KeyValue("kv-get", "GET", "GET", 1, rate_goal=Goal(1.5), cpu_goal=Goal(1.5)),
    KeyValue("kv-set-piped", "SET, 32 at a time", "SET", 32, rate_goal=Goal(2), cpu_goal=Goal(2)),
    KeyValue("kv-get-piped", "GET, 32 at a time", "GET", 32, rate_goal=Goal(2), cpu_goal=Goal(2)),
]

LATENCY = [
    EchoLatency("latency-1k", "1000 echoes a second", 1_000, variant=PEERS_ONLY),
    EchoLatency("no-spin-1k", "`latency-1k` with `spin` off", 1_000, variant=WITHOUT_SPIN),
    EchoLatency("latency-30k", "30,000 a second", 30_000, variant=PEERS_ONLY),
    EchoLatency("no-spin-30k", "`latency-30k` with `spin` off", 30_000, variant=WITHOUT_SPIN),
    EchoLatency("latency-120k", "120,000 a second", 120_000, variant=PEERS_ONLY),
]

MEMORY = [EchoMemory("idle-connection", "User memory for one of 10,000", 10_000, Limit(1024), NATIVE_PEERS)]

SECTIONS = [Section("I/O", IO), Section("Servers", SERVERS), Section("Latency", LATENCY), Section("Memory", MEMORY)]
