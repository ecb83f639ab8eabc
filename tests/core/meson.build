test_files += [
  'core/future.cpp',
  'core/task.cpp',
]
