// A plugin that contains Gyre, and whose loops have all gone when its function returns.

#include <gyre/gyre.hpp>

extern "C" [[gnu::visibility("default")]] int plugin_answer() {
  gyre::event_loop loop;
  return loop.spawn(gyre::offload([] { return 42; })).get();
}
