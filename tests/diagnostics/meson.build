test_files += [
  'diagnostics/diagnostics.cpp',
  'diagnostics/format.cpp',
]
