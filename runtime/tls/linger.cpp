#include "tls/linger.hpp"

#include <gyre/loop/event_loop.hpp>

#include "base/immortal.hpp"

#include <memory>
#include <mutex>

namespace gyre::detail {
namespace {

std::shared_ptr<event_loop> lingering_loop() {
  struct holder {
    std::mutex mutex;
    std::weak_ptr<event_loop> loop;
  };
  auto& current = immortal<holder>();
  const std::lock_guard lock(current.mutex);
  auto loop = current.loop.lock();
  if (!loop) current.loop = loop = std::make_shared<event_loop>(loop_options{.name = "gyre-linger"});
  return loop;
}

task<> keeping(std::shared_ptr<event_loop> /*loop*/, task<> last_send) { co_await last_send; }

}  // namespace

void linger(task<> last_send) {
  const auto loop = lingering_loop();
  loop->spawn(keeping(loop, std::move(last_send)));
}

}  // namespace gyre::detail
