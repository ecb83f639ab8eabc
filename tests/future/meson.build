test_files += [
  'future/future.cpp',
  'future/promise.cpp',
]
