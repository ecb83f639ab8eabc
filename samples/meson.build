server_main_dep = declare_dependency(
  link_with: static_library('server_main', 'server_main.cpp', dependencies: gyre_dep),
  include_directories: '.',
  dependencies: gyre_dep,
)

samples = {
  'tour': executable('gyre-tour', 'tour.cpp', dependencies: gyre_dep),
  'blocking': executable('gyre-blocking', 'blocking.cpp', dependencies: gyre_dep),
  'hosted': executable('gyre-hosted', 'hosted.cpp', dependencies: gyre_dep),
  'echo': executable('gyre-echo', 'echo.cpp', dependencies: server_main_dep),
}
