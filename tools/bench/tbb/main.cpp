// Trees of tasks on one thread of oneTBB.

#include "../contestant.hpp"
#include "../tree_shapes.hpp"

#include <tbb/global_control.h>
#include <tbb/parallel_invoke.h>
#include <tbb/task_group.h>

#include <array>
#include <numeric>
#include <stdexcept>

namespace {

// NOLINTBEGIN(misc-no-recursion)
long fib(int height) {
  if (height < 2) return height;
  long left = 0;
  long right = 0;
  tbb::parallel_invoke([&] { left = fib(height - 1); }, [&] { right = fib(height - 2); });
  return left + right;
}

long skynet(long number, int height) {
  if (height == 0) return number;
  std::array<long, bench::skynet_width> sums{};
  tbb::task_group children;
  number *= bench::skynet_width;
  for (long& sum : sums) children.run([&sum, height, own = number++] { sum = skynet(own, height - 1); });
  children.wait();
  return std::reduce(sums.begin(), sums.end());
}
// NOLINTEND(misc-no-recursion)

double time_tree(const bench::tree_shape& tree, long (*root)(int height)) {
  const bench::stopwatch watch;
  if (root(tree.height) != tree.sum) throw std::logic_error("the sum is wrong");
  return watch.nanoseconds_per(tree.tasks);
}

}  // namespace

int main(int argc, char** argv) {
  const tbb::global_control one_thread(tbb::global_control::max_allowed_parallelism, 1);
  const auto time_fib = [](std::size_t count) { return time_tree(bench::fib_shape(count), fib); };
  const auto time_skynet = [](std::size_t count) {
    return time_tree(bench::skynet_shape(count), [](int height) { return skynet(0, height); });
  };
  const std::array<bench::workload, 2> workloads{{{"fib", time_fib}, {"skynet", time_skynet}}};
  return bench::run_contestant(argc, argv, workloads);
}
