test_files += [
  'base/log.cpp',
]
