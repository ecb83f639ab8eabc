project(
  'gyre',
  'cpp',
  version: '0.1.0',
  meson_version: '>= 0.61',
  default_options: ['cpp_std=c++20', 'debug=false', 'optimization=2', 'warning_level=3', 'default_library=static'],
)

compiler = meson.get_compiler('cpp')
if compiler.get_id() == 'gcc' and compiler.version().version_compare('< 13')
  warning('g++ 12 miscompiles some ordinary coroutine code. docs/compilers.md lists what to avoid.')
endif

# For Gyre, and for every program that uses it. docs/compilers.md says why.
safety_arguments = []
if compiler.get_id() == 'gcc' and compiler.version().version_compare('< 14.4')
  safety_arguments += '-fno-tree-slp-vectorize'
endif

add_project_arguments('-Wshadow', '-Wconversion', '-Wno-non-virtual-dtor', language: 'cpp')

liburing_dep = dependency('liburing', version: '>= 2.3')
fmt_dep = dependency('fmt', version: '>= 9')
threads_dep = dependency('threads')
dl_dep = compiler.find_library('dl', required: false)  # Part of libc from glibc 2.34 on.
openssl_dep = dependency('openssl', version: '>= 3', required: get_option('tls'))

# Newer versions have `fmt::format` in <fmt/core.h> only on request. With older ones, that header compiles far faster.
if fmt_dep.version().version_compare('>= 12')
  add_project_arguments('-DFMT_DEPRECATED_HEAVY_CORE', language: 'cpp')
endif

subdir('runtime')
subdir('packaging')

if not meson.is_subproject()
  subdir('samples')
  doctest_dep = dependency('doctest', required: get_option('tests'))
  if doctest_dep.found()
    subdir('tests')
  endif
  if get_option('bench').enabled()
    subdir('tools/bench')
  endif
endif
