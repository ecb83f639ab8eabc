#pragma once

#include <gyre/detail/base/connection_id.hpp>

namespace gyre::detail {

/// A second base of an exception that says that the other end of a connection has reset it, left, or stayed silent.
struct peer_failure {
  connection_id connection;
};

}  // namespace gyre::detail
