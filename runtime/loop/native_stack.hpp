#pragma once

#include <sys/types.h>

#include <string>

namespace gyre::detail {

/// Interrupts one of this process's threads with a signal, and gives its stack, a line a frame. One caller at a time.
std::string native_stack_of(pid_t thread);

}  // namespace gyre::detail
