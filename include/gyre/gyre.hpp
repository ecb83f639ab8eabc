// Everything but TLS, which is in <gyre/tls.hpp>.
#pragma once

#if __cplusplus < 202002L
#error "Gyre needs C++20: compile with -std=c++20 or later (in Meson, cpp_std=c++20)"
#endif

#include <gyre/base/clock.hpp>
#include <gyre/base/errors.hpp>
#include <gyre/base/log.hpp>
#include <gyre/base/result.hpp>
#include <gyre/diagnostics/dump.hpp>
#include <gyre/diagnostics/format.hpp>
#include <gyre/diagnostics/metrics.hpp>
#include <gyre/diagnostics/trace.hpp>
#include <gyre/file/file.hpp>
#include <gyre/file/filesystem.hpp>
#include <gyre/flow/as_result.hpp>
#include <gyre/flow/finally.hpp>
#include <gyre/flow/offload.hpp>
#include <gyre/flow/shield.hpp>
#include <gyre/flow/stop_token.hpp>
#include <gyre/flow/task_group.hpp>
#include <gyre/flow/timeout.hpp>
#include <gyre/flow/when.hpp>
#include <gyre/flow/with_scope.hpp>
#include <gyre/future/future.hpp>
#include <gyre/future/promise.hpp>
#include <gyre/io/bytes.hpp>
#include <gyre/io/endpoint.hpp>
#include <gyre/io/raw.hpp>
#include <gyre/loop/event_loop.hpp>
#include <gyre/loop/hosted_loop.hpp>
#include <gyre/loop/loop_group.hpp>
#include <gyre/loop/loop_guard.hpp>
#include <gyre/loop/per_loop.hpp>
#include <gyre/loop/run.hpp>
#include <gyre/loop/sleep.hpp>
#include <gyre/loop/this_loop.hpp>
#include <gyre/net/resolve.hpp>
#include <gyre/net/serve.hpp>
#include <gyre/net/tcp.hpp>
#include <gyre/net/udp.hpp>
#include <gyre/net/unix.hpp>
#include <gyre/process/pipe.hpp>
#include <gyre/process/process.hpp>
#include <gyre/process/signals.hpp>
#include <gyre/stream/buffered_reader.hpp>
#include <gyre/stream/buffered_writer.hpp>
#include <gyre/stream/copy.hpp>
#include <gyre/stream/memory_stream.hpp>
#include <gyre/stream/stream.hpp>
#include <gyre/sync/channel.hpp>
#include <gyre/sync/event.hpp>
#include <gyre/sync/mutex.hpp>
#include <gyre/sync/semaphore.hpp>
#include <gyre/task/async_generator.hpp>
#include <gyre/task/custom_wait.hpp>
#include <gyre/task/task.hpp>
#include <gyre/task/task_local.hpp>
#include <gyre/task/this_task.hpp>
