test_files += [
  'flow/combinators.cpp',
  'flow/flat_stack.cpp',
]
solitary_files += [
  'flow/races.cpp',
]
