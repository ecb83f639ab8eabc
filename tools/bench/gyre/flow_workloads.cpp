// Combinators, scopes, task-local values and the blocking pool.

#include "../tree_shapes.hpp"
#include "loops.hpp"

#include <array>
#include <numeric>
#include <vector>

namespace bench {
namespace {

gyre::task<> join_pairs(std::size_t count, std::size_t /*size*/) {
  for (std::size_t index = 0; index < count; ++index) {
    const auto pair = co_await gyre::when_all(give(index), give(1));
    check(std::get<0>(pair) + std::get<1>(pair) == index + 1);
  }
}

// NOLINTBEGIN(misc-no-recursion)
gyre::task<long> fib(int height) {
  if (height < 2) co_return height;
  const auto both = co_await gyre::when_all(fib(height - 1), fib(height - 2));
  co_return std::get<0>(both) + std::get<1>(both);
}

gyre::task<long> skynet(long number, int height) {
  if (height == 0) co_return number;
  std::array<gyre::task<long>, skynet_width> children;
  number *= skynet_width;
  for (gyre::task<long>& child : children) child = skynet(number++, height - 1);
  const std::vector<long> sums = co_await gyre::when_all(children);
  co_return std::reduce(sums.begin(), sums.end());
}
// NOLINTEND(misc-no-recursion)

double time_tree(const tree_shape& tree, gyre::task<long> root) {
  const stopwatch watch;
  check(gyre::run(std::move(root)) == tree.sum);
  return watch.nanoseconds_per(tree.tasks);
}

double time_fib(std::size_t count) { return time_tree(fib_shape(count), fib(fib_shape(count).height)); }
double time_skynet(std::size_t count) { return time_tree(skynet_shape(count), skynet(0, skynet_shape(count).height)); }

gyre::task<> join_ranges(std::size_t count, std::size_t size) {
  std::uint64_t sum = 0;
  std::vector<gyre::task<std::uint64_t>> children;
  for (std::size_t next = 0; next < count; children.clear()) {
    while (next < count && children.size() < size) children.push_back(give(next++));
    const auto values = co_await gyre::when_all(children);
    sum = std::accumulate(values.begin(), values.end(), sum);
  }
  check_sum(sum, count);
}

gyre::task<std::uint64_t> give_later(std::uint64_t value) {
  co_await gyre::yield();
  co_return value;
}

gyre::task<> doze() { co_await gyre::sleep_for(long_wait); }

auto any_of_wait(std::uint64_t value) { return gyre::when_any(gyre::sleep_for(long_wait), give_later(value)); }
auto any_of_task(std::uint64_t value) { return gyre::when_any(doze(), give_later(value)); }
auto first_success(std::uint64_t value) { return gyre::first_success(gyre::sleep_for(long_wait), give_later(value)); }

template <auto Race>
gyre::task<> keep_racing(std::size_t count, std::size_t /*size*/) {
  for (std::size_t index = 0; index < count; ++index) {
    const auto values = co_await Race(index);
    check(std::get<1>(values) == index);
  }
}

auto in_time(std::uint64_t value, std::size_t /*size*/) { return gyre::with_timeout(long_wait, give(value)); }
auto shielded(std::uint64_t value, std::size_t /*size*/) { return gyre::shield(give(value)); }
auto cleaned_up(std::uint64_t value, std::size_t /*size*/) { return gyre::finally(give(value), give(0)); }

auto offloaded(std::uint64_t value, std::size_t /*size*/) {
  return gyre::offload([value] { return value; });
}

const gyre::task_local<std::uint64_t> request_id;

gyre::task<std::uint64_t> read_request_id(std::size_t times) {
  std::uint64_t last = 0;
  for (; times > 0; --times) last = *static_cast<const volatile std::uint64_t*>(request_id.get());
  co_return last;
}

auto with_request_id(std::uint64_t value, std::size_t reads) { return request_id.with(value, read_request_id(reads)); }

/// The workload in which each of `tasks` tasks on one loop is `Body(its share, 1)`.
template <gyre::task<> (*Body)(std::size_t, std::size_t)>
double in_many_tasks(std::size_t count, std::size_t tasks) {
  started_loops loops(1);
  return time_tasks(loops.home(), tasks, count, [](std::size_t each) { return Body(each, 1); });
}

gyre::task<> add(std::uint64_t& sum, std::uint64_t value) {
  sum += value;
  co_return;
}

/// Where the children run, and what they add to.
struct children_home {
  alignas(128) std::uint64_t sum = 0;
  alignas(128) gyre::event_loop* loop = nullptr;  ///< Null for the parent's.

  template <class Spawner>
  void spawn(Spawner& owner, std::size_t first, std::size_t end) {
    for (std::size_t index = first; index < end; ++index) {
      if (loop == nullptr) {
        owner.spawn(add(sum, index));
      } else {
        owner.spawn_on(*loop, add(sum, index));
      }
    }
  }
};

gyre::task<> fill_scopes(children_home& home, std::size_t count, std::size_t size) {
  for (std::size_t first = 0; first < count; first += size) {
    co_await gyre::with_scope([&](gyre::scope& owner) { home.spawn(owner, first, std::min(first + size, count)); });
  }
}

gyre::task<> fill_group(children_home& home, std::size_t count, std::size_t size) {
  gyre::task_group owner;
  for (std::size_t first = 0; first < count; first += size) {
    home.spawn(owner, first, std::min(first + size, count));
    co_await owner.join();
  }
}

template <from Parent, auto Fill>
double with_children(std::size_t count, std::size_t size) {
  started_loops loops(Parent);
  children_home home{.loop = Parent == from::local ? nullptr : &loops.away()};
  const double figure = time_on(loops.home(), count, Fill(home, count, size));
  check_sum(home.sum, count);
  return figure;
}

}  // namespace

workload_list flow_workloads() {
  return {
      {"when-all", unsized<in_one_task<join_pairs>>},
      {"when-all-range", in_one_task<join_ranges>, 1000},
      {"fib", time_fib},
      {"skynet", time_skynet},
      {"when-any", in_many_tasks<keep_racing<any_of_wait>>, 100},
      {"when-any-task", in_many_tasks<keep_racing<any_of_task>>, 100},
      {"first-success", in_many_tasks<keep_racing<first_success>>, 100},
      {"timeout-ready", unsized<in_one_task<await_in_turn<in_time>>>},
      {"shield", unsized<in_one_task<await_in_turn<shielded>>>},
      {"finally", unsized<in_one_task<await_in_turn<cleaned_up>>>},
      {"task-local", in_one_task<await_in_turn<with_request_id>>, 1},
      {"offload", in_many_tasks<await_in_turn<offloaded>>, 1},
      {"scope", with_children<from::local, fill_scopes>, 100},
      {"scope-remote", with_children<from::remote, fill_scopes>, 100},
      {"task-group", with_children<from::local, fill_group>, 100},
      {"task-group-remote", with_children<from::remote, fill_group>, 100},
  };
}

}  // namespace bench
