#include "tls/linger.hpp"

#include <gyre/loop/event_loop.hpp>

#include "base/shared_while_used.hpp"

#include <memory>

namespace gyre::detail {
namespace {

std::shared_ptr<event_loop> lingering_loop() {
  return shared_while_used<event_loop>(
      [] { return std::make_shared<event_loop>(loop_options{.name = "gyre-linger"}); });
}

task<> keeping(std::shared_ptr<event_loop> /*loop*/, task<> last_send) { co_await last_send; }

}  // namespace

void linger(task<> last_send) {
  const auto loop = lingering_loop();
  loop->spawn(keeping(loop, std::move(last_send)));
}

}  // namespace gyre::detail
