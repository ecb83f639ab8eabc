#pragma once

#include "batch.hpp"
#include "resp.hpp"

namespace kv {

/// Adds a command's steps and replies to the batch, or an error reply. False if the connection is to end after it.
bool add_command(batch& work, words command);

}  // namespace kv
