# The C++ programs of the benchmark. run.py builds the Netty and Tokio contestants itself.

if not meson.get_compiler('cpp').has_header('asio.hpp')
  error('The benchmarks need Asio; install the Debian package libasio-dev')
endif
if not openssl_dep.found()
  error('The benchmarks need OpenSSL 3; install the Debian package libssl-dev')
endif

executable(
  'bench-asio',
  files('asio/crowd_workloads.cpp', 'asio/executor_workloads.cpp', 'asio/flow_workloads.cpp'),
  files('asio/submit_workloads.cpp', 'asio/sync_workloads.cpp', 'asio/echo.cpp', 'asio/main.cpp'),
  files('asio/io_workloads.cpp', 'asio/tls_workloads.cpp'),
  # Asio 1.22 looks for clang's coroutines only in their old, experimental header.
  # Its files need io_uring; its sockets stay on epoll.
  cpp_args: ['-DASIO_HAS_CO_AWAIT=1', '-DASIO_HAS_STD_COROUTINE=1', '-DASIO_HAS_IO_URING=1'],
  dependencies: [threads_dep, liburing_dep, openssl_dep],
)

executable('bench-tbb', files('tbb/main.cpp'), dependencies: dependency('tbb', include_type: 'system'))

executable('bench-bare', files('bare/main.cpp'), dependencies: [liburing_dep, fmt_dep])

executable('bench-load', files('load/connection.cpp', 'load/echo_load.cpp', 'load/main.cpp'), dependencies: fmt_dep)

subdir('gyre')
