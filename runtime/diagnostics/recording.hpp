#pragma once

#include <gyre/base/clock.hpp>

#include <array>
#include <cstdint>
#include <source_location>
#include <string>
#include <vector>

namespace gyre::detail {

/// A run of one piece of work or, if it is not a `slice`, the moment that one was handed over.
struct trace_event {
  instant start;
  instant end;
  const void* item;
  std::source_location site;
  const char* signature;          ///< Of the task's first coroutine, unless it has named itself.
  std::array<char, 48> own_name;  ///< The start of that name, as `task_name` reads it.
  std::uint32_t track;
  bool slice;
};

struct trace_track {
  const void* loop;  ///< Null for a plain thread.
  int thread;
  std::string name;
};

struct recording {
  std::vector<trace_track> tracks;
  std::vector<trace_event> events;
};

std::string as_chrome_trace(recording taken);

}  // namespace gyre::detail
