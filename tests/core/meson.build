test_files += [
  'core/frame.cpp',
  'core/future.cpp',
  'core/log.cpp',
  'core/task.cpp',
]
