#include "core/threads.hpp"

#include <gyre/core/errors.hpp>
#include <gyre/core/log.hpp>

#include <pthread.h>

namespace gyre::detail {
namespace {

/// Linux keeps 15 bytes. A long name loses its middle, because the end tells the loops of a group apart.
std::string shortened(const std::string& name) {
  constexpr std::size_t limit = 15;
  constexpr std::size_t kept_of_end = 4;
  if (name.size() <= limit) return name;
  return name.substr(0, limit - kept_of_end) + name.substr(name.size() - kept_of_end);
}

}  // namespace

std::thread start_thread(const std::string& name, unique_function<void()> body) {
  try {
    return std::thread([name = shortened(name), body = std::move(body)] {
      pthread_setname_np(pthread_self(), name.c_str());
      body();
    });
  } catch (const std::system_error& error) {
    throw_system_error(error.code(), "cannot start the thread " + in_quotes(name),
                       "raise the limit on threads (ulimit -u, or the cgroup's pids.max) or on memory (ulimit -v)");
  }
}

}  // namespace gyre::detail
