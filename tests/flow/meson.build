test_files += [
  'flow/combinators.cpp',
  'flow/flat_stack.cpp',
  'flow/task_group.cpp',
]
solitary_files += [
  'flow/races.cpp',
]
