#include "lull.hpp"

#include <gyre/gyre.hpp>

namespace samples {
namespace {

gyre::task<> wait_for_lull(const std::function<bool()>& had_traffic) {
  co_await gyre::wait_for_shutdown();
  had_traffic();  // What came before does not count.
  for (bool busy = true; busy; busy = had_traffic()) co_await gyre::sleep_for(std::chrono::seconds(1));
}

}  // namespace

gyre::task<> until_lull_in_shutdown(gyre::task<> work, std::function<bool()> had_traffic) {
  co_await gyre::when_any(std::move(work), wait_for_lull(had_traffic));
}

}  // namespace samples
