server_main_dep = declare_dependency(
  link_with: static_library('server_main', 'lull.cpp', 'server_main.cpp', dependencies: gyre_dep),
  include_directories: '.',
  dependencies: gyre_dep,
)

samples = {
  'tour': executable('gyre-tour', 'tour.cpp', dependencies: gyre_dep),
  'blocking': executable('gyre-blocking', 'blocking.cpp', dependencies: gyre_dep),
  'hosted': executable('gyre-hosted', 'hosted.cpp', dependencies: gyre_dep),
  'echo': executable('gyre-echo', 'echo.cpp', dependencies: server_main_dep),
  'proxy': executable('gyre-proxy', 'proxy.cpp', dependencies: server_main_dep),
  'chat': executable('gyre-chat', 'chat.cpp', dependencies: server_main_dep),
  'kv': executable(
    'gyre-kv',
    files('kv/batch.cpp', 'kv/commands.cpp', 'kv/main.cpp', 'kv/reply.cpp', 'kv/resp.cpp', 'kv/shard.cpp'),
    dependencies: server_main_dep,
    # As one translation unit, so that the way of a command through its files can be inlined.
    override_options: ['unity=on', 'unity_size=1000'],
    cpp_args: compiler.get_supported_arguments('-Wno-subobject-linkage'),
  ),
}

subdir('http')
if llhttp_dep.found()
  samples += {
    'http': executable(
      'gyre-http',
      http_sources,
      cpp_args: openssl_dep.found() ? ['-DWITH_TLS'] : [],
      dependencies: [server_main_dep, llhttp_dep],
    ),
  }
endif
