test_files += [
  'core/frame.cpp',
  'core/custom_wait.cpp',
  'core/future.cpp',
  'core/inbox.cpp',
  'core/log.cpp',
  'core/task.cpp',
]
