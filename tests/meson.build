# Each folder adds its files to `test_files`. They make one program, and each file is one test of meson's.
test_files = []
# Tests that measure latency or need close races, and so run alone.
solitary_files = []

foreach folder : [
  'base', 'os', 'executor', 'task', 'future', 'driver', 'loop', 'flow', 'sync',
  'io', 'stream', 'net', 'file', 'process', 'tls', 'diagnostics', 'samples',
]
  subdir(folder)
endforeach

test_support_dep = declare_dependency(
  link_whole: static_library(
    'test_support',
    files(
      'support/child_process.cpp',
      'support/echo.cpp',
      'support/main.cpp',
      'support/own_process.cpp',
      'support/support.cpp',
    ),
    cpp_args: '-DGYRE_SOURCE_ROOT="@0@"'.format(meson.project_source_root()),
    include_directories: '.',
    dependencies: [gyre_dep, doctest_dep],
  ),
  include_directories: ['.', private_headers],
  dependencies: [gyre_dep, doctest_dep, liburing_dep],
)

test_program = executable('gyre-tests', test_files + solitary_files, dependencies: [test_support_dep, openssl_dep])

sample_programs = []
foreach name, program : samples
  sample_programs += program
endforeach

foreach file : test_files + solitary_files
  test(
    file.replace('.cpp', ''),
    test_program,
    args: ['--source-file=*/' + file],
    depends: sample_programs,
    is_parallel: file not in solitary_files,
    timeout: 300,
  )
endforeach

# These replace `operator new`, so they are a program of their own. So does clang's TSan, whose version gives way only
# if it comes from a shared library.
shared_sanitizer = []
if compiler.get_id() == 'clang' and get_option('b_sanitize') == 'thread'
  resources = run_command(compiler.cmd_array(), '-print-resource-dir', check: true).stdout().strip()
  shared_sanitizer = ['-shared-libsan', '-Wl,-rpath,' + resources / 'lib/linux']
endif
fault_program = executable(
  'gyre-tests-faults',
  files('driver/fault_injection.cpp', 'driver/faults.cpp'),
  dependencies: test_support_dep,
  link_args: shared_sanitizer,
)
test('driver/faults', fault_program, timeout: 300)

# For `tools/dev soak`.
executable(
  'gyre-soak',
  files('soak/activities.cpp', 'soak/main.cpp', 'soak/round.cpp', 'soak/traffic.cpp'),
  include_directories: '.',
  dependencies: gyre_dep,
  build_by_default: false,
)
subdir('fuzz')

# g++ makes tail calls only when it optimises, and the sanitizer inflates frames: neither may grow the stack.
if get_option('b_sanitize') == 'none'
  foreach name, flags : {'unoptimised': [], 'asan': ['-fsanitize=address']}
    if compiler.has_multi_link_arguments(flags)
      program = executable(
        'gyre-tests-stack-' + name,
        'flow/flat_stack.cpp',
        cpp_args: flags,
        link_args: flags,
        dependencies: test_support_dep,
        override_options: ['optimization=0'],
      )
      test('flow/flat_stack, ' + name, program, suite: 'stack', timeout: 300)
    endif
  endforeach
endif

subdir('costs')
subdir('sources')
