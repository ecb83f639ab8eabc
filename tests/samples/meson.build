test_files += [
  'samples/echo.cpp',
]
