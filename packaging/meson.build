meson.override_dependency('gyre', gyre_dep)

install_subdir(
  '../include/gyre',
  install_dir: get_option('includedir'),
  exclude_files: openssl_dep.found() ? [] : ['tls.hpp'],
  exclude_directories: openssl_dep.found() ? [] : ['tls', 'detail/tls'],
)

import('pkgconfig').generate(
  gyre_lib,
  description: 'A C++20 coroutine runtime for Linux',
  extra_cflags: safety_arguments,
  libraries: [fmt_dep, threads_dep],
  variables: {'tls': openssl_dep.found().to_string()},
)

shared = get_option('default_library') != 'static'
facts = {
  'version': meson.project_version(),
  'compatible_version': compatible_version,
  'kind': shared ? 'SHARED' : 'STATIC',
  'library': shared ? 'libgyre.so.' + meson.project_version() : 'libgyre.a',
  'libdir': get_option('prefix') / get_option('libdir'),
  'includedir': get_option('prefix') / get_option('includedir'),
  'tls': openssl_dep.found().to_string('TRUE', 'FALSE'),
}
foreach name : ['gyre-config.cmake', 'gyre-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    format: 'cmake@',
    configuration: facts,
    install_dir: get_option('libdir') / 'cmake/gyre',
  )
endforeach
