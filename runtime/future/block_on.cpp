#include <gyre/detail/future/block_on.hpp>

#include <gyre/base/errors.hpp>
#include <gyre/base/log.hpp>
#include "os/blocked_thread.hpp"

#include <fmt/core.h>

namespace gyre::detail {
namespace {

struct blocked_waiter : work, blocked_thread {
  blocked_waiter() : work([](work& self) noexcept { static_cast<blocked_waiter&>(self).unblock(); }) {}
};

}  // namespace

void start_and_block(const char* call, void* wait, bool (*start)(void*, waiter)) {
  if (this_thread.loop != nullptr) {
    throw would_deadlock(fmt::format("{} would stop loop {}, whose thread this is; use the form that is awaited", call,
                                     in_quotes(this_thread.loop->name())));
  }
  blocked_waiter self;
  if (start(wait, waiter::plain_thread(self))) return;
  blocked_thread::spin_until(nanoseconds::max(), [&] { return self.seems_unblocked(); });
  self.wait_until(never);
}

}  // namespace gyre::detail
