// What the C++ contestants share for the workloads that do no I/O, which harness/rows.py describes.

#pragma once

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <ctime>
#include <fstream>
#include <stdexcept>
#include <thread>
#include <vector>

#include "contestant.hpp"

namespace bench {

using workload_list = std::vector<workload>;

// Each contestant defines these.
workload_list executor_workloads();
workload_list submit_workloads();
workload_list crowd_workloads();
workload_list flow_workloads();
workload_list sync_workloads();

/// All of those, and `others` after them.
inline workload_list with_task_workloads(const workload_list& others) {
  workload_list all;
  for (const auto& list :
       {executor_workloads(), submit_workloads(), crowd_workloads(), flow_workloads(), sync_workloads(), others}) {
    all.insert(all.end(), list.begin(), list.end());
  }
  return all;
}

/// For a workload whose size never varies.
template <double (*Run)(std::size_t count, std::size_t size)>
double unsized(std::size_t count) {
  return Run(count, 1);
}

/// Where a call comes from: the loop that it is for, another loop, or a plain thread.
enum class from : std::uint8_t { local, remote, thread };

inline constexpr std::size_t channel_capacity = 1024;
inline constexpr std::size_t crowded_loops = 8;
inline constexpr std::chrono::milliseconds short_wait(1);
inline constexpr std::chrono::hours long_wait(1);

/// What each of `parts` does of `count` operations.
inline std::size_t share(std::size_t count, std::size_t parts) { return std::max<std::size_t>(count / parts, 1); }

/// Repeats a workload that performs `size` operations, until it has performed `count`.
template <double (*Once)(std::size_t size)>
double mean_of(std::size_t count, std::size_t size) {
  const std::size_t times = share(count, size);
  double sum = 0;
  for (std::size_t time = 0; time < times; ++time) sum += Once(size);
  return sum / static_cast<double>(times);
}

/// So that lost work cannot pass for speed.
inline void check(bool holds) {
  if (!holds) throw std::logic_error("the workload computed the wrong result");
}

/// Throws unless `sum` is that of the numbers below `count`.
inline void check_sum(std::uint64_t sum, std::size_t count) { check(sum == count * (count - 1) / 2); }

/// A number, in a capture of the given size.
template <std::size_t Bytes>
class cargo {
 public:
  explicit cargo(std::uint64_t value) { words_.fill(value); }

  [[nodiscard]] std::uint64_t value() const { return words_[words_[0] % words_.size()]; }

 private:
  std::array<std::uint64_t, Bytes / sizeof(std::uint64_t)> words_;
};

/// Keeps a CPU busy for two microseconds of the clock.
inline void compute() {
  for (const stopwatch watch; watch.seconds() < 2e-6;) {
  }
}

/// Measures the process's CPU time since its construction, for workloads that also sleep.
class cpu_stopwatch {
 public:
  [[nodiscard]] double nanoseconds_per(std::size_t operations) const {
    return static_cast<double>(std::clock() - start_) * 1e9 / CLOCKS_PER_SEC / static_cast<double>(operations);
  }

 private:
  std::clock_t start_ = std::clock();
};

/// Measures how much the process's resident memory has grown since its construction.
class memory_meter {
 public:
  [[nodiscard]] double bytes_per(std::size_t items) const { return (resident() - start_) / static_cast<double>(items); }

 private:
  static double resident() {
    double mapped = 0;
    double pages = 0;
    std::ifstream("/proc/self/statm") >> mapped >> pages;
    check(pages > 0);
    return pages * getpagesize();
  }

  double start_ = resident();
};

/// Collects how late sleeps of `short_wait` end.
class lateness {
 public:
  void note(const stopwatch& since_start) {
    const std::chrono::duration<double, std::micro> slept(since_start.seconds() * 1e6);
    check(slept >= short_wait);
    microseconds_.push_back((slept - short_wait).count());
  }

  [[nodiscard]] double median() {
    std::ranges::sort(microseconds_);
    return microseconds_[microseconds_.size() / 2];
  }

 private:
  std::vector<double> microseconds_;
};

/// Lets the other threads settle, and then counts the times that they go back to sleep, for `milliseconds`.
inline double wake_ups_of_other_threads(std::size_t milliseconds) {
  const auto so_far = [] {
    rusage all{};
    rusage own{};
    check(getrusage(RUSAGE_SELF, &all) == 0 && getrusage(RUSAGE_THREAD, &own) == 0);
    return all.ru_nvcsw - own.ru_nvcsw;
  };
  std::this_thread::sleep_for(std::chrono::milliseconds(500));
  const auto before = so_far();
  std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
  return static_cast<double>(so_far() - before);
}

/// On a plain thread, calls `start(index)` for a batch of futures, and then blocks for each, which gives its index.
template <class Start>
double time_batches(std::size_t count, std::size_t batch, Start start) {
  std::vector<decltype(start(count))> started;
  std::uint64_t sum = 0;
  const stopwatch watch;
  for (std::size_t next = 0; next < count; started.clear()) {
    while (next < count && started.size() < batch) started.push_back(start(next++));
    for (auto& each : started) sum += each.get();
  }
  check_sum(sum, count);
  return watch.nanoseconds_per(count);
}

}  // namespace bench
