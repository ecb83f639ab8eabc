test_files += [
  'flow/flat_stack.cpp',
]
