test_files += [
  'samples/echo.cpp',
  'samples/kv.cpp',
  'samples/relays.cpp',
]

if 'http' in samples
  test_files += ['samples/http.cpp']
endif
