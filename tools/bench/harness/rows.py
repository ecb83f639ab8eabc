"""Every row of the benchmark, with its goal.

`count` is the total number of operations. Gyre's is `count`, and so is a peer's unless it is named beside it: a slow
peer gets fewer, to keep the run short.
"""

from .echo import Echo
from .executor import Executor
from .http import Http
from .kv import KeyValue
from .model import Goal

WITHIN_5_PERCENT_OF_FLOOR = Goal(1 / 1.05, against_floor=True)

ROWS = [
    # One task switches back and forth between two loops. An operation is one switch.
    Executor("hop", Goal(20), count=300_000, netty=6_000, asio=6_000, tokio=6_000),
    # 1000 tasks do.
    Executor("hop-many", Goal(2), count=10_000_000, netty=4_000_000, asio=1_000_000, tokio=400_000),
    # 100 tasks yield on one loop.
    Executor("yield", Goal(5), count=20_000_000, netty=3_000_000, asio=2_000_000, tokio=3_000_000),
    # A task spawns a trivial task on its own loop and awaits it.
    Executor("spawn-join", Goal(7), count=4_000_000, asio=600_000, tokio=600_000),
    # A plain thread submits small callables. Timed until the last has run.
    Executor("execute", Goal(2), count=3_000_000, asio=1_000_000, tokio=400_000),
    # On the loop, arm timers and then cancel them all. Timer i is 10000 + i * 7919 % 60000 ms out.
    Executor("timer-churn", Goal(4), count=1_000_000),
    # One producer sends 64-bit values to one consumer through a channel of capacity 1024, on one loop and on two.
    Executor("channel", Goal(2), count=4_000_000),
    Executor("channel-across", Goal(2), count=4_000_000, asio=1_000_000, tokio=1_000_000),
    # 100 tasks on one loop lock, yield while holding the lock, and unlock.
    Executor("mutex", None, count=1_000_000),
    # A task awaits two trivial children together. An operation is one pair.
    Executor("when-all", None, count=3_000_000, asio=200_000),
    # A task spawns 100 trivial children and waits for them all. An operation is one child.
    Executor("scope", None, count=2_000_000, asio=600_000, tokio=600_000),
    # A plain thread schedules callables, number i with a delay of i % 1000 us. Timed until all have run.
    Executor("schedule", Goal(1), count=500_000),
    # A plain thread submits 1000 callables that return a value, and then gets each result.
    Executor("submit", Goal(1), count=1_000_000),
    # A plain thread submits one callable and blocks for its result.
    Executor("submit-wait", Goal(1), count=5_000),
    # A task runs a trivial callable on a blocking pool and goes on on its loop.
    Executor("offload", Goal(1), count=5_000),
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
