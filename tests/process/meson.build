test_files += [
  'process/children.cpp',
  'process/pipes.cpp',
]
