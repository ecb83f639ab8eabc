test_files += [
  'diagnostics/diagnostics.cpp',
]
