"""The rows that do I/O, with their goals. rows.py says what the counts mean."""

from .echo import Echo
from .executor import Executor
from .http import Http
from .kv import KeyValue
from .model import Goal, Section

WITHIN_5_PERCENT_OF_FLOOR = Goal(1 / 1.05, against_floor=True)

IO = [
    # TLS 1.3 over loopback, with both ends on one loop. 64 connections each send 64 bytes and wait for as many.
    Executor("tls-small", Goal(1), count=40_000),
    # One connection sends 1 MiB and waits for a byte.
    Executor("tls-large", Goal(1), count=300),
    # Both ends of these are on one loop. An operation is one write: of 1 KiB on 32 connections, or of 256 KiB on one.
    Executor("tcp-bulk-1k", Goal(1), count=100_000),
    Executor("tcp-bulk-256k", Goal(1), count=4_000),
    # One task, or 64, connect, read a byte from the accepting side, and reset. An operation is one connection.
    Executor("tcp-connect-1", Goal(1), count=10_000),
    Executor("tcp-connect-64", Goal(1), count=10_000),
    # 32 pairs of sockets each keep one datagram in flight. An operation is one round trip.
    Executor("udp-64", Goal(1), count=50_000),
    Executor("udp-8k", Goal(1), count=30_000),
    # 32 datagrams are sent and then received: by Gyre in batches, by Asio singly. An operation is one datagram.
    Executor("udp-burst-64", Goal(2), count=200_000, asio=100_000),
    Executor("udp-burst-1200", Goal(2), count=200_000, asio=100_000),
    # Lines of 32 bytes or 4 KiB come over TCP in writes of 64 KiB. An operation is one line.
    Executor("lines-32", Goal(2), count=10_000_000, asio=1_000_000),
    Executor("lines-4k", Goal(1), count=200_000, asio=50_000),
    # 32 tasks read scattered blocks of a 64 MiB file that is in the page cache. An operation is one block.
    Executor("file-read-4k", Goal(2), count=200_000),
    Executor("file-read-128k", Goal(1), count=10_000),
]

SERVERS = [
    # Each connection keeps one message in flight. With many the load is the limit, so the server's CPU time decides.
    Echo("echo-1", connections=1, message_bytes=64, rate_goal=Goal(2)),
    Echo("echo-64", connections=64, message_bytes=64, cpu_goal=WITHIN_5_PERCENT_OF_FLOOR),
    Echo("echo-1000", connections=1000, message_bytes=64, cpu_goal=WITHIN_5_PERCENT_OF_FLOOR),
    # 64 connections ask for a 13-byte body, one request at a time and 16 at a time.
    Http("http", pipelined=1, rate_goal=Goal(1.3), cpu_goal=Goal(1.3)),
    Http("http-pipelined", pipelined=16, rate_goal=Goal(4), cpu_goal=Goal(4)),
    # 64 connections set or get one key at a time, and 32 keys at a time.
    KeyValue("kv-set", "SET", pipelined=1, rate_goal=Goal(1.5), cpu_goal=Goal(1.5)),
    KeyValue("kv-get", "GET", pipelined=1, rate_goal=Goal(1.5), cpu_goal=Goal(1.5)),
    KeyValue("kv-set-piped", "SET", pipelined=32, rate_goal=Goal(2), cpu_goal=Goal(2)),
    KeyValue("kv-get-piped", "GET", pipelined=32, rate_goal=Goal(2), cpu_goal=Goal(2)),
]

# A row's description, for the published tables, is its `about` attribute.
SECTIONS = [Section("I/O", IO), Section("Servers", SERVERS)]
