// Whose a replaced file is, and who may use it.

#include "io/io_support.hpp"
#include "support/own_process.hpp"

#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

namespace {

constexpr unsigned owner = 4001;
constexpr unsigned group = 4002;
constexpr unsigned stranger = 4003;

/// A set-id program of another user's.
struct foreign_program {
  foreign_program() {
    is_made = chown(path.c_str(), owner, group) == 0 && chmod(path.c_str(), 06774) == 0;
    if (!is_made) testing::skip("only root can give a file away");
  }

  static struct stat after_replacing(const std::string& name) {
    gyre::run(gyre::replace_file(name, "new"));
    CHECK(gyre::run(gyre::read_file(name)) == "new");
    struct stat status{};
    REQUIRE(lstat(name.c_str(), &status) == 0);
    return status;
  }

  testing::scratch_directory folder;
  std::string path = folder.write("program", "old");
  bool is_made = false;
};

}  // namespace

TEST_CASE_FIXTURE(foreign_program, "replace_file keeps the owner, the group and their set-id bits") {
  if (!is_made) return;
  const struct stat status = after_replacing(path);
  CHECK(status.st_uid == owner);
  CHECK(status.st_gid == group);
  CHECK((status.st_mode & 07777) == 06774);
}

TEST_CASE_FIXTURE(foreign_program, "replace_file takes no set-id bit from what a link leads to") {
  if (!is_made) return;
  std::filesystem::create_symlink(path, folder / "link");
  CHECK((after_replacing(folder / "link").st_mode & 07777) == 0774);
}

TEST_CASE_FIXTURE(foreign_program, "where replace_file cannot keep the owner or the group, their rights go too") {
  if (!is_made || !testing::in_own_process()) return;
  REQUIRE(chown(folder.path().c_str(), stranger, stranger) == 0);
  REQUIRE((setgroups(0, nullptr) == 0 && setegid(stranger) == 0 && seteuid(stranger) == 0));
  const struct stat status = after_replacing(path);
  REQUIRE(seteuid(0) == 0);
  CHECK(status.st_uid == stranger);
  CHECK((status.st_mode & 07777) == 0744);
}
