#pragma once

#include "base/immortal.hpp"

#include <memory>
#include <mutex>

namespace gyre::detail {

/// The process's one `T`, which lives while anybody holds it. If there is none, `make()` gives the next.
template <class T, class Make>
std::shared_ptr<T> shared_while_used(Make make) {
  struct holder {
    std::mutex mutex;
    std::weak_ptr<T> object;
  };
  auto& current = immortal<holder>();
  const std::lock_guard lock(current.mutex);
  auto object = current.object.lock();
  if (!object) current.object = object = make();
  return object;
}

}  // namespace gyre::detail
