#pragma once

namespace gyre::detail {

/// The process's one `T`. It is never destroyed, because loops may still be running while `main` returns.
template <class T>
T& immortal() {
  static T* const instance = new T;
  return *instance;
}

}  // namespace gyre::detail
