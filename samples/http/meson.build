# llhttp is a library on most systems. Debian 12 ships only its C sources, in node-llhttp.
llhttp_dep = dependency('', required: false)
if not get_option('http').disabled()
  llhttp_dep = dependency('libllhttp', version: '>= 8.1', required: false)
  llhttp_sources = '/usr/share/llhttp'
  if not llhttp_dep.found() and import('fs').is_dir(llhttp_sources) and add_languages('c', native: false, required: false)
    llhttp_headers = include_directories('/usr/share/include/llhttp', is_system: true)
    llhttp_lib = static_library(
      'llhttp',
      [llhttp_sources / 'api.c', llhttp_sources / 'http.c', llhttp_sources / 'llhttp.c'],
      c_args: ['-DLLHTTP_STRICT_MODE=1', '-w'],
      include_directories: llhttp_headers,
    )
    llhttp_dep = declare_dependency(link_with: llhttp_lib, include_directories: llhttp_headers)
  endif
endif

get_option('http').require(llhttp_dep.found(), error_message: 'gyre-http needs llhttp; install node-llhttp')

http_sources = files('main.cpp', 'request_parser.cpp', 'response.cpp', 'routes.cpp', 'syntax.cpp')
