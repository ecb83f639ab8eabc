test_files += [
  'loop/event_loop.cpp',
  'loop/lifecycle.cpp',
  'loop/loop_guard.cpp',
  'loop/pause.cpp',
  'loop/schedule.cpp',
  'loop/timer_wheel.cpp',
]
solitary_files += [
  'loop/latency.cpp',
]
