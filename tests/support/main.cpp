#define DOCTEST_CONFIG_IMPLEMENT
#include "support/support.hpp"

#include <sys/resource.h>

#include <atomic>
#include <cstdio>

namespace {

std::atomic<bool> any_skipped{false};
unsigned tests_selected = 0;

/// Notes how many tests the filters let through.
struct selection_listener : doctest::IReporter {
  explicit selection_listener(const doctest::ContextOptions& /*options*/) {}

  void test_run_end(const doctest::TestRunStats& run) override { tests_selected = run.numTestCasesPassingFilters; }
  void report_query(const doctest::QueryData& /*query*/) override { tests_selected = 1; }

  void test_run_start() override {}
  void test_case_start(const doctest::TestCaseData& /*test*/) override {}
  void test_case_reenter(const doctest::TestCaseData& /*test*/) override {}
  void test_case_end(const doctest::CurrentTestCaseStats& /*stats*/) override {}
  void test_case_exception(const doctest::TestCaseException& /*error*/) override {}
  void test_case_skipped(const doctest::TestCaseData& /*test*/) override {}
  void subcase_start(const doctest::SubcaseSignature& /*subcase*/) override {}
  void subcase_end() override {}
  void log_assert(const doctest::AssertData& /*assertion*/) override {}
  void log_message(const doctest::MessageData& /*message*/) override {}
};

REGISTER_LISTENER("selection", 1, selection_listener);

}  // namespace

void testing::skip(std::string_view reason) {
  std::printf("skipped: %.*s\n", static_cast<int>(reason.size()), reason.data());
  any_skipped = true;
}

int main(int argc, char** argv) {
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = descriptors.rlim_max;
  setrlimit(RLIMIT_NOFILE, &descriptors);

  if (const int status = doctest::Context(argc, argv).run()) return status;
  if (tests_selected == 0) {
    std::puts("no test matches the filters");
    return 1;
  }
  constexpr int meson_skip_status = 77;
  return any_skipped ? meson_skip_status : 0;
}
