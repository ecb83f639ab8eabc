#include "core/lane.hpp"

#include "core/thread_owned.hpp"

#include <new>
#include <vector>

namespace gyre::detail {
namespace {

GYRE_THREAD_LOCAL bool routes_are_gone = false;

struct routes_owner {
  routes_owner() = default;
  routes_owner(routes_owner&&) = delete;
  ~routes_owner() {
    own_routes = {};
    routes_are_gone = true;
    for (const route& each : routes) {
      if (each.express) each.express->close();
    }
  }

  std::vector<route> routes;
};

}  // namespace

route* add_route(std::size_t index) noexcept {
  routes_owner* owner = routes_are_gone ? nullptr : thread_owned<routes_owner>();
  if (owner == nullptr) return nullptr;
  try {
    owner->routes.resize(index + 1);
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
  own_routes = owner->routes;
  return &own_routes[index];
}

}  // namespace gyre::detail
