units = {
  'core': files(
    'base/checks.cpp',
    'base/clock.cpp',
    'base/errors.cpp',
    'base/log.cpp',
    'base/spin_lock.cpp',
    'os/cpus.cpp',
    'os/process_fence.cpp',
    'os/standard_error.cpp',
    'os/threads.cpp',
    'memory/pool.cpp',
    'memory/slabs.cpp',
    'executor/admission.cpp',
    'executor/biased_lock.cpp',
    'executor/executor.cpp',
    'executor/hand_over.cpp',
    'executor/inbox.cpp',
    'executor/message_queue.cpp',
    'executor/rounds.cpp',
    'task/async_generator.cpp',
    'task/child_wait.cpp',
    'task/custom_wait.cpp',
    'task/frame.cpp',
    'task/local_values.cpp',
    'task/served_client.cpp',
    'task/strand.cpp',
    'task/strand_table.cpp',
    'task/task_names.cpp',
    'task/task_report.cpp',
    'task/this_task.cpp',
    'task/wait_queue.cpp',
    'future/block_on.cpp',
    'future/future_state.cpp',
    'future/future_wait.cpp',
    'future/promise.cpp',
    'future/spawned_strand.cpp',
  ),
  'driver': files(
    'driver/blocking_pool.cpp',
    'driver/blocking_queue_driver.cpp',
    'driver/doorbell.cpp',
    'driver/epoll_driver.cpp',
    'driver/epoll_set.cpp',
    'driver/io_driver.cpp',
    'driver/kernel_ring.cpp',
    'driver/plain_requests.cpp',
    'driver/pooled_requests.cpp',
    'driver/spare_rings.cpp',
    'driver/system_calls.cpp',
    'driver/uring_driver.cpp',
    'driver/watch_table.cpp',
  ),
  'loop': files(
    'loop/catch_up.cpp',
    'loop/engine.cpp',
    'loop/event_loop.cpp',
    'loop/hosted_loop.cpp',
    'loop/lifecycle.cpp',
    'loop/loop_group.cpp',
    'loop/loop_guard.cpp',
    'loop/loop_set.cpp',
    'loop/loop_stats.cpp',
    'loop/native_stack.cpp',
    'loop/options.cpp',
    'loop/registry.cpp',
    'loop/run.cpp',
    'loop/scheduled_job.cpp',
    'loop/termination.cpp',
    'loop/this_loop.cpp',
    'loop/timer.cpp',
    'loop/timer_wheel.cpp',
    'loop/turn.cpp',
    'loop/virtual_clock.cpp',
    'loop/watchdog.cpp',
    'loop/work_target.cpp',
  ),
  'flow': files(
    'flow/child_set.cpp',
    'flow/join.cpp',
    'flow/offload.cpp',
    'flow/scope.cpp',
    'flow/task_group.cpp',
    'flow/timeout.cpp',
  ),
  'sync': files(
    'sync/channel.cpp',
    'sync/semaphore.cpp',
  ),
  'io': files(
    'io/descriptor.cpp',
    'io/endpoint.cpp',
    'io/host_and_port.cpp',
    'io/io_wait.cpp',
    'io/path_text.cpp',
    'io/raw.cpp',
    'io/text_formatter.cpp',
    'stream/byte_queue.cpp',
    'stream/frame_format.cpp',
    'stream/memory_stream.cpp',
    'stream/read_buffer.cpp',
    'stream/stream.cpp',
    'stream/write_buffer.cpp',
    'net/datagram_waits.cpp',
    'net/folded_log.cpp',
    'net/resolve.cpp',
    'net/serve.cpp',
    'net/sockets.cpp',
    'net/stream_waits.cpp',
    'net/tcp.cpp',
    'net/tcp_race.cpp',
    'net/udp.cpp',
    'net/unix.cpp',
    'file/file.cpp',
    'file/file_waits.cpp',
    'file/filesystem.cpp',
    'process/launch.cpp',
    'process/pipe.cpp',
    'process/process.cpp',
    'process/signal_relay.cpp',
    'process/signals.cpp',
  ),
  'diagnostics': files(
    'diagnostics/chrome_trace.cpp',
    'diagnostics/dump.cpp',
    'diagnostics/escaping.cpp',
    'diagnostics/metrics.cpp',
    'diagnostics/trace.cpp',
  ),
}

if openssl_dep.found()
  tls_sources = files(
    'tls/certificates.cpp',
    'tls/codec.cpp',
    'tls/failure.cpp',
    'tls/linger.cpp',
    'tls/pem.cpp',
    'tls/resumption.cpp',
    'tls/session.cpp',
    'tls/tls_context.cpp',
    'tls/tls_stream.cpp',
  )
  units += {'tls': tls_sources}
endif

public_headers = include_directories('../include')
private_headers = include_directories('.')
library_deps = [liburing_dep, fmt_dep, threads_dep, dl_dep, openssl_dep]

unit_arguments = safety_arguments + ['-fno-plt']
if compiler.get_id() == 'gcc'
  # g++ takes the included sources for headers, and objects to their coroutines' use of local types.
  unit_arguments += '-Wno-subobject-linkage'
  # Otherwise it inlines no function that a shared library would export.
  unit_arguments += '-fno-semantic-interposition'
endif

# Each of these is one translation unit. That builds several times faster, and lets its files inline each other.
unit_objects = []
foreach name, sources : units
  unit = static_library(
    name,
    sources,
    include_directories: [public_headers, private_headers],
    dependencies: library_deps,
    cpp_args: unit_arguments,
    override_options: get_option('whole_units') ? ['unity=on', 'unity_size=1000'] : [],
    pic: true,
    build_by_default: false,
  )
  unit_objects += unit.extract_all_objects(recursive: false)
endforeach

# Before 1.0, each minor version may break programs that were built with another.
version_parts = meson.project_version().split('.')
compatible_version = version_parts[0] == '0' ? '0.' + version_parts[1] : version_parts[0]

gyre_lib = library(
  'gyre',
  objects: unit_objects,
  link_language: 'cpp',
  dependencies: library_deps,
  version: meson.project_version(),
  soversion: compatible_version,
  install: true,
)

gyre_dep = declare_dependency(
  link_with: gyre_lib,
  compile_args: safety_arguments,
  include_directories: public_headers,
  dependencies: [fmt_dep, threads_dep],
)
