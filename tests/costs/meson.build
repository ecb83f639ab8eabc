# The sanitizers bypass the pool and have allocators of their own.
if get_option('b_sanitize') == 'none'
  test('costs/heap', executable('gyre-tests-heap', 'heap.cpp', dependencies: test_support_dep), timeout: 300)
endif
