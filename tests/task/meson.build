test_files += [
  'task/custom_wait.cpp',
  'task/frame.cpp',
  'task/task.cpp',
]
