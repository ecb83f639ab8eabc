# A target holds only the code that it fuzzes, so the library is not built again. `meson test --suite fuzz` runs each for
# ten seconds; to go on for longer, run the program itself.
fuzz_flags = ['-fsanitize=fuzzer,address,undefined', '-fno-sanitize-recover=all']

if get_option('b_sanitize') == 'none' and compiler.links(
  'extern "C" int LLVMFuzzerTestOneInput(const char*, unsigned long) { return 0; }',
  args: fuzz_flags,
  name: 'libFuzzer',
)
  test(
    'fuzz/resp',
    executable(
      'gyre-fuzz-resp',
      files('../../samples/kv/resp.cpp', 'resp.cpp'),
      include_directories: '../../samples',
      cpp_args: fuzz_flags,
      link_args: fuzz_flags,
      dependencies: fmt_dep,
    ),
    args: ['-max_total_time=10', '-max_len=512', '-dict=' + meson.current_source_dir() / 'resp.dict'],
    suite: 'fuzz',
    timeout: 120,
  )
endif
