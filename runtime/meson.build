layers = {
  'core': files(
    'core/admission.cpp',
    'core/async_generator.cpp',
    'core/biased_lock.cpp',
    'core/block_on.cpp',
    'core/checks.cpp',
    'core/child_wait.cpp',
    'core/clock.cpp',
    'core/connection_id.cpp',
    'core/cpus.cpp',
    'core/custom_wait.cpp',
    'core/errors.cpp',
    'core/executor.cpp',
    'core/frame.cpp',
    'core/future_state.cpp',
    'core/future_wait.cpp',
    'core/hand_over.cpp',
    'core/inbox.cpp',
    'core/local_values.cpp',
    'core/log.cpp',
    'core/message_queue.cpp',
    'core/pool.cpp',
    'core/process_fence.cpp',
    'core/promise.cpp',
    'core/rounds.cpp',
    'core/slabs.cpp',
    'core/spawned_strand.cpp',
    'core/spin_lock.cpp',
    'core/standard_error.cpp',
    'core/strand.cpp',
    'core/strand_table.cpp',
    'core/task_names.cpp',
    'core/task_report.cpp',
    'core/this_task.cpp',
    'core/threads.cpp',
    'core/wait_queue.cpp',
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
    'io/byte_queue.cpp',
    'io/datagram_waits.cpp',
    'io/descriptor.cpp',
    'io/endpoint.cpp',
    'io/file.cpp',
    'io/file_waits.cpp',
    'io/filesystem.cpp',
    'io/folded_log.cpp',
    'io/format.cpp',
    'io/frame_format.cpp',
    'io/host_and_port.cpp',
    'io/io_wait.cpp',
    'io/launch.cpp',
    'io/memory_stream.cpp',
    'io/path_text.cpp',
    'io/pipe.cpp',
    'io/process.cpp',
    'io/raw.cpp',
    'io/read_buffer.cpp',
    'io/resolve.cpp',
    'io/serve.cpp',
    'io/signal_relay.cpp',
    'io/signals.cpp',
    'io/sockets.cpp',
    'io/stream.cpp',
    'io/stream_waits.cpp',
    'io/tcp.cpp',
    'io/tcp_race.cpp',
    'io/udp.cpp',
    'io/unix.cpp',
    'io/write_buffer.cpp',
  ),
  'diagnostics': files(
    'diagnostics/chrome_trace.cpp',
    'diagnostics/dump.cpp',
    'diagnostics/escaping.cpp',
    'diagnostics/metrics.cpp',
    'diagnostics/native_stack.cpp',
    'diagnostics/trace.cpp',
    'diagnostics/watchdog.cpp',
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
  layers += {'tls': tls_sources}
endif

public_headers = include_directories('../include')
private_headers = include_directories('.')
library_deps = [liburing_dep, fmt_dep, threads_dep, dl_dep, openssl_dep]

layer_arguments = safety_arguments + ['-fno-plt']
if compiler.get_id() == 'gcc'
  # g++ takes the included sources for headers, and objects to their coroutines' use of local types.
  layer_arguments += '-Wno-subobject-linkage'
  # Otherwise it inlines no function that a shared library would export.
  layer_arguments += '-fno-semantic-interposition'
endif

# Each layer is one translation unit. That builds several times faster, and lets its files inline each other.
layer_objects = []
foreach name, sources : layers
  layer = static_library(
    name,
    sources,
    include_directories: [public_headers, private_headers],
    dependencies: library_deps,
    cpp_args: layer_arguments,
    override_options: ['unity=on', 'unity_size=1000'],
    pic: true,
    build_by_default: false,
  )
  layer_objects += layer.extract_all_objects(recursive: false)
endforeach

# Before 1.0, each minor version may break programs that were built with another.
version_parts = meson.project_version().split('.')
compatible_version = version_parts[0] == '0' ? '0.' + version_parts[1] : version_parts[0]

gyre_lib = library(
  'gyre',
  objects: layer_objects,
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
