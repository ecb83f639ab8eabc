"""Which headers make up each page of the reference, in the order of reading."""

# File: (title, the manual's pages on the topic, {section: headers}).
PAGES = {
    "tasks": ("Tasks and futures", ["tasks", "waits"], {
        "Tasks": ["task/task", "loop/run", "loop/this_loop", "task/this_task", "task/task_local",
                  "task/async_generator"],
        "Results": ["future/future", "future/promise", "flow/stop_token", "base/result"],
        "Errors": ["base/errors"],
        "Waits of your own": ["task/custom_wait", "loop/loop_guard"],
    }),
    "loops": ("Loops and timers", ["loops", "timers"], {
        "Loops": ["loop/event_loop", "loop/loop_group", "loop/per_loop", "loop/hosted_loop", "loop/loop_options",
                  "driver/driver"],
        "Submitting and shutting down": ["loop/work_target", "loop/missed_runs", "executor/loop_state"],
        "Time": ["loop/sleep", "base/clock"],
    }),
    "concurrency": ("Concurrency", ["concurrency", "cancellation"], {
        "Combinators": ["flow/when", "flow/idle_deadline", "flow/timeout", "flow/as_result", "flow/shield", "flow/finally"],
        "Scopes and groups": ["flow/scope", "flow/with_scope", "flow/task_group", "flow/on_failure"],
        "Blocking calls": ["flow/offload"],
        "Between tasks": ["sync/channel", "sync/channel_errc", "sync/mutex", "sync/semaphore", "sync/event"],
    }),
    "sockets": ("Sockets", ["sockets", "io"], {
        "TCP": ["net/tcp_options", "net/tcp"],
        "Serving": ["net/serve_options", "net/serve"],
        "Addresses and names": ["io/endpoint", "net/resolve"],
        "Unix streams": ["net/unix"],
        "UDP": ["net/udp", "net/datagram"],
    }),
    "streams": ("Streams", ["streams"], {
        "Bytes and streams": ["io/bytes", "io/held", "stream/stream", "stream/memory_stream"],
        "Buffering": ["stream/buffered_reader", "stream/buffered_writer", "stream/reader_options", "stream/writer_options",
                      "stream/frame_format"],
        "Copying": ["stream/copy"],
    }),
    "files": ("Files, processes and signals", ["files", "io"], {
        "Open files": ["file/file", "io/path_text"],
        "Whole files and directories": ["file/filesystem"],
        "Pipes": ["process/pipe"],
        "Child processes": ["process/process"],
        "Signals": ["process/signals"],
        "Other descriptors and requests": ["io/readiness", "io/raw"],
    }),
    "tls": ("TLS", ["tls"], {
        "Streams": ["tls/tls_stream", "tls/tls_error"],
        "Contexts": ["tls/tls_context", "tls/pem"],
    }),
    "diagnostics": ("Diagnostics", ["diagnostics"], {
        "The log": ["base/log"],
        "Dumps and traces": ["diagnostics/dump", "diagnostics/trace"],
        "Counters": ["diagnostics/metrics", "loop/loop_stats"],
    }),
}

INDEX = """\
# API reference

Every name is in `namespace gyre`, and comes with `<gyre/gyre.hpp>`; those of TLS come with `<gyre/tls.hpp>`.

{names}

## Notation

Signatures leave out what a caller never writes, and use these stand-ins for types that have no public name.

| Written | Means |
|---|---|
| `wait<T>`, `wait<>` | What does nothing until it is awaited, alone or in a combinator, and then gives a `T`, or nothing |
| `awaitable` | A task, a wait, a future or a third party's awaitable |
| `awaitable_range`, `element` | A range of those, and the type of its elements |
| `awaited<A>`, `awaits_to<T>` | What `co_await` of an `A` gives; an awaitable that gives a `T` |
| `R`, in a return type | What `function` returns. If either is a task or a wait, what awaiting that gives |
| `callable<S>` | Any callable with the signature `S`, also one that is move-only |
| `byte_range` | A contiguous range of `std::byte`, `char` or the like |

**Cancellation** says what happens if the task is [cancelled](../cancellation.md) while it awaits the call. A wait that
is left without a result throws `cancelled`. *Safe* means that it either gives its result or has had no effect.

**Throws** lists the errors of a call and of awaiting it, beside `cancelled`, `std::bad_alloc`, and the
`std::logic_error` that names a misuse, such as awaiting a task twice.
"""
