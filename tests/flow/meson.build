test_files += [
  'flow/combinators.cpp',
  'flow/flat_stack.cpp',
  'flow/offload.cpp',
  'flow/scopes.cpp',
  'flow/task_group.cpp',
  'flow/trees.cpp',
]
solitary_files += [
  'flow/races.cpp',
]
