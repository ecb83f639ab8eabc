#pragma once

#include <pthread.h>

#include <memory>
#include <new>
#include <optional>

namespace gyre::detail {

/// The calling thread's one `T`, which is destroyed when the thread ends. Null if there is no memory for it.
///
/// A `thread_local` that is first used in the destructor of a pthread key would never be destroyed.
template <class T>
T* thread_owned() noexcept {
  static const std::optional<pthread_key_t> key = []() -> std::optional<pthread_key_t> {
    pthread_key_t made{};
    if (pthread_key_create(&made, [](void* owned) { delete static_cast<T*>(owned); }) != 0) return std::nullopt;
    return made;
  }();
  if (!key) return nullptr;
  if (void* owned = pthread_getspecific(*key)) return static_cast<T*>(owned);
  std::unique_ptr<T> made(new (std::nothrow) T);
  return pthread_setspecific(*key, made.get()) == 0 ? made.release() : nullptr;
}

}  // namespace gyre::detail
