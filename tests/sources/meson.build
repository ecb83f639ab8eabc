# Checks of the sources themselves. One configuration is enough for them.
if get_option('b_sanitize') != 'none'
  subdir_done()
endif

python = find_program('python3')
root = meson.project_source_root()

is_gcc_12 = compiler.get_id() == 'gcc' and compiler.version().version_compare('< 13')
test(
  'sources/refused',
  python,
  args: [files('check_refusals.py', 'refused.cpp'), is_gcc_12.to_string(), compiler.cmd_array(), '-I' + root / 'include'],
  suite: 'sources',
  timeout: 300,
)

pages = run_command('sh', '-c', 'ls "$0"/README.md "$0"/docs/*.md', root, check: true).stdout().strip().split('\n')
examples = custom_target(
  input: pages,
  output: 'examples.cpp',
  command: [python, files('extract_examples.py'), '@OUTPUT@', '@INPUT@', openssl_dep.found() ? [] : ['--without', 'gyre/tls.hpp']],
)
compiled_examples = static_library(
  'examples',
  examples,
  cpp_args: compiler.get_supported_arguments('-Wno-unused', '-Wno-unused-parameter', '-Wno-subobject-linkage'),
  dependencies: [gyre_dep, liburing_dep],
  override_options: ['optimization=0'],
)

test('sources/layers', python, args: [files('check_layers.py'), root], depends: compiled_examples, suite: 'sources')
test('sources/seams', python, args: [files('check_seams.py'), root], suite: 'sources')
test('sources/links', python, args: [files('check_links.py'), root], suite: 'sources')
test('sources/reference', python, args: [root / 'tools/reference/write.py', '--check'], suite: 'sources')
test('sources/publishing', python, args: files('check_publishing.py'), suite: 'sources')
