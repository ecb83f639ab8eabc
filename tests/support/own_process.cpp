#include "support/own_process.hpp"

#include "support/support.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

namespace testing {

std::optional<child_process::ending> ending_of_own_process() {
  if (std::getenv("GYRE_TEST_IS_ALONE") != nullptr) return {};  // NOLINT(concurrency-mt-unsafe): only read
  std::string name = doctest::getContextOptions()->currentTest->m_name;
  std::ranges::replace(name, ',', '?');  // A comma would part two filters.
  const std::string program = std::filesystem::read_symlink("/proc/self/exe");
  return child_process({"env", "GYRE_TEST_IS_ALONE=1", program, "--test-case=" + name}).finish();
}

bool in_own_process() {
  const auto ending = ending_of_own_process();
  if (!ending) return true;
  if (ending->status == 77) {
    skip(ending->output);
  } else {
    CHECK_MESSAGE(ending->status == 0, ending->output);
  }
  return false;
}

}  // namespace testing
