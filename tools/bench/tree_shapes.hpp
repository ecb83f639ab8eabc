// The trees of `fib` and `skynet`. Each node is a task, and a count is the least number of them.

#pragma once

#include <cstddef>

namespace bench {

struct tree_shape {
  int height = 0;
  std::size_t tasks = 1;
  long sum = 0;  ///< What the root gives.
};

/// A node of height 0 or 1 gives its height, and any other the sum of the two heights below.
inline tree_shape fib_shape(std::size_t count) {
  tree_shape lower;
  tree_shape tree{.height = 1, .tasks = 1, .sum = 1};
  while (tree.tasks < count) {
    const tree_shape higher{tree.height + 1, 1 + tree.tasks + lower.tasks, tree.sum + lower.sum};
    lower = tree;
    tree = higher;
  }
  return tree;
}

inline constexpr int skynet_width = 10;

/// The leaves give their numbers, from 0 on, and the others add up their children's.
inline tree_shape skynet_shape(std::size_t count) {
  tree_shape tree;
  for (long leaves = skynet_width; tree.tasks < count; leaves *= skynet_width) {
    tree = {tree.height + 1, tree.tasks + static_cast<std::size_t>(leaves), leaves * (leaves - 1) / 2};
  }
  return tree;
}

}  // namespace bench
