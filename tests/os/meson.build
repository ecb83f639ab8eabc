test_files += [
  'os/standard_error.cpp',
]
