test_files += [
  'samples/echo.cpp',
]

if 'http' in samples
  test_files += ['samples/http.cpp']
endif
