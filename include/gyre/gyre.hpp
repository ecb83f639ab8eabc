// Everything but TLS, which is in <gyre/tls.hpp>.
#pragma once

#if __cplusplus < 202002L
#error "Gyre needs C++20: compile with -std=c++20 or later (in Meson, cpp_std=c++20)"
#endif

#include <gyre/core/async_generator.hpp>
#include <gyre/core/clock.hpp>
#include <gyre/core/custom_wait.hpp>
#include <gyre/core/errors.hpp>
#include <gyre/core/future.hpp>
#include <gyre/core/log.hpp>
#include <gyre/core/promise.hpp>
#include <gyre/core/result.hpp>
#include <gyre/core/task.hpp>
#include <gyre/core/task_local.hpp>
#include <gyre/core/this_task.hpp>
#include <gyre/diagnostics/dump.hpp>
#include <gyre/diagnostics/metrics.hpp>
#include <gyre/diagnostics/trace.hpp>
#include <gyre/flow/as_result.hpp>
#include <gyre/flow/finally.hpp>
#include <gyre/flow/offload.hpp>
#include <gyre/flow/scope.hpp>
#include <gyre/flow/shield.hpp>
#include <gyre/flow/stop_token.hpp>
#include <gyre/flow/task_group.hpp>
#include <gyre/flow/timeout.hpp>
#include <gyre/flow/when.hpp>
#include <gyre/io/buffered_reader.hpp>
#include <gyre/io/buffered_writer.hpp>
#include <gyre/io/bytes.hpp>
#include <gyre/io/copy.hpp>
#include <gyre/io/endpoint.hpp>
#include <gyre/io/file.hpp>
#include <gyre/io/filesystem.hpp>
#include <gyre/io/format.hpp>
#include <gyre/io/memory_stream.hpp>
#include <gyre/io/pipe.hpp>
#include <gyre/io/process.hpp>
#include <gyre/io/raw.hpp>
#include <gyre/io/resolve.hpp>
#include <gyre/io/serve.hpp>
#include <gyre/io/signals.hpp>
#include <gyre/io/stream.hpp>
#include <gyre/io/tcp.hpp>
#include <gyre/io/udp.hpp>
#include <gyre/io/unix.hpp>
#include <gyre/loop/event_loop.hpp>
#include <gyre/loop/hosted_loop.hpp>
#include <gyre/loop/loop_group.hpp>
#include <gyre/loop/loop_guard.hpp>
#include <gyre/loop/per_loop.hpp>
#include <gyre/loop/run.hpp>
#include <gyre/loop/sleep.hpp>
#include <gyre/loop/this_loop.hpp>
#include <gyre/sync/channel.hpp>
#include <gyre/sync/event.hpp>
#include <gyre/sync/mutex.hpp>
#include <gyre/sync/semaphore.hpp>
