#include <gyre/file/filesystem.hpp>

#include <gyre/base/errors.hpp>
#include <gyre/flow/as_result.hpp>
#include <gyre/flow/shield.hpp>
#include "file/file_requests.hpp"
#include "os/sys.hpp"
#include "os/unique_fd.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <algorithm>
#include <cerrno>
#include <random>

namespace gyre {
namespace {

using detail::request;

constexpr std::size_t least_read = 4096;

[[noreturn]] void throw_too_large(const path_text& path, std::size_t max_size) {
  detail::throw_errno(EFBIG, "read " + path.quoted(),
                      fmt::format("it has more than {} bytes; raise max_size, or read it in parts", max_size));
}

/// With its final slash.
std::string directory_of(const path_text& path) {
  const std::size_t slash = path.text().rfind('/');
  return slash == std::string::npos ? "./" : path.text().substr(0, slash + 1);
}

task<> sync_directory(path_text path) {
  const std::string action = "sync " + path.quoted();
  const int fd =
      co_await request(action, &io_uring_prep_openat, AT_FDCWD, path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC, 0);
  const detail::unique_fd opened = detail::new_descriptor(fd);
  if (!opened) detail::throw_errno(errno, action);
  co_await request(action, &io_uring_prep_fsync, opened.get(), 0);
}

/// Gives a draft the owner, group, permissions and access list of the file at `path`, and never more rights than that
/// had: what cannot be kept of the first two takes with it the permissions that would now be somebody else's. Blocks.
void pass_on_rights(int draft, const char* path, const struct statx& old) noexcept {
  constexpr auto unchanged = static_cast<unsigned>(-1);
  constexpr const char* access_list = "system.posix_acl_access";
  mode_t mode = old.stx_mode & 07777U;
  struct stat link{};
  // Whoever made a link chose what it leads to.
  if (sys::lstat(path, &link) != 0 || S_ISLNK(link.st_mode)) mode &= ~static_cast<mode_t>(S_ISUID | S_ISGID);

  std::array<char, XATTR_SIZE_MAX> entries;
  const ssize_t size = sys::getxattr(path, access_list, entries.data(), entries.size());
  if (size <= 0) sys::fremovexattr(draft, access_list);  // The directory may have given it one.
  const bool keeps_group =
      sys::fchown(draft, unchanged, old.stx_gid) == 0 &&
      (size <= 0 || sys::fsetxattr(draft, access_list, entries.data(), static_cast<std::size_t>(size), 0) == 0);
  if (!keeps_group) mode &= ~static_cast<mode_t>(S_ISGID | S_IRWXG) | (mode & S_IRWXO) << 3;
  if (sys::fchown(draft, old.stx_uid, unchanged) != 0) mode &= ~static_cast<mode_t>(S_ISUID);
  sys::fchmod(draft, mode);
}

task<> fill_and_rename(file& draft, const_bytes bytes, const struct statx* old, const path_text& from,
                       const path_text& to) {
  co_await draft.write_at(0, bytes);
  // After the write, which would clear the set-id bits.
  if (old != nullptr) co_await detail::file_call([&] { pass_on_rights(draft.native_handle(), to.c_str(), *old); });
  co_await draft.sync();
  co_await rename_file(from, to);
}

task<> replace_through(path_text temporary, path_text path, const_bytes bytes) {
  const std::string asking = "status of " + path.quoted();
  const auto old = co_await as_result(detail::ask_statx(AT_FDCWD, path.c_str(), 0, asking));
  if (old && !S_ISREG(old->stx_mode)) detail::throw_errno(S_ISDIR(old->stx_mode) ? EISDIR : EINVAL, asking);
  const struct statx* const rights = old ? &*old : nullptr;
  const unsigned first_permissions = old ? 0600 : 0666;
  file draft = co_await file::open(temporary, file_mode::create_new, first_permissions);

  std::exception_ptr failure;
  try {
    co_await fill_and_rename(draft, bytes, rights, temporary, path);
  } catch (...) {
    failure = std::current_exception();
  }
  if (failure) {
    static_cast<void>(co_await shield(as_result(remove_file(temporary))));
    std::rethrow_exception(failure);
  }
  co_await shield(sync_directory(directory_of(path)));
}

std::vector<std::string> names_in(const path_text& path) {
  const std::string action = "list " + path.quoted();
  const auto close = [](DIR* open) { sys::closedir(open); };
  detail::unique_fd opened = detail::new_descriptor(sys::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  const std::unique_ptr<DIR, decltype(close)> directory(opened ? sys::fdopendir(opened.get()) : nullptr);
  if (!directory) detail::throw_errno(errno, action);
  opened.release();
  std::vector<std::string> names;
  while (true) {
    errno = 0;
    const dirent* entry = sys::readdir(directory.get());  // NOLINT(concurrency-mt-unsafe): the stream is this thread's
    if (entry == nullptr) break;
    if (const std::string_view name = entry->d_name; name != "." && name != "..") names.emplace_back(name);
  }
  if (errno != 0) detail::throw_errno(errno, action);
  std::ranges::sort(names);
  return names;
}

}  // namespace

// The size is only a first guess: files grow, and those of /proc claim to be empty.
task<std::string> read_file(path_text path, std::size_t max_size) {
  file source = co_await file::open(path);
  const std::uint64_t claimed = co_await source.size();
  if (claimed > max_size) throw_too_large(path, max_size);
  std::string content;
  for (std::size_t room = std::max<std::size_t>(claimed, least_read);; room = content.size()) {
    const std::size_t held = content.size();
    content.resize(held + std::min(room, max_size - held) + 1);
    const std::size_t count = co_await source.read_at(held, std::span(content).subspan(held));
    if (held + count > max_size) throw_too_large(path, max_size);
    if (held + count < content.size()) {
      content.resize(held + count);
      co_return content;
    }
  }
}

task<> write_file(path_text path, held<const_bytes> bytes) {
  file sink = co_await file::open(std::move(path), file_mode::write);
  co_await sink.write_all(bytes);
}

task<> replace_file(path_text path, held<const_bytes> bytes) {
  std::random_device entropy;
  const path_text temporary = fmt::format("{}.gyre-{:08x}{:08x}", directory_of(path), entropy(), entropy());
  try {
    co_await replace_through(temporary, path, bytes.view());
  } catch (const std::system_error& failure) {
    detail::throw_system_error(failure.code(), "replace " + path.quoted(),
                               fmt::format("the step that failed was: {}", failure.what()));
  }
}

task<file_status> status_of(path_text path) {
  co_return co_await detail::ask_for_status(AT_FDCWD, path.c_str(), 0, "status of " + path.quoted());
}

task<std::vector<std::string>> list_directory(path_text path) {
  co_return co_await detail::file_call([&path] { return names_in(path); });
}

task<> rename_file(path_text from, path_text to) {
  co_await request("rename " + from.quoted() + " to " + to.quoted(), &io_uring_prep_renameat, AT_FDCWD, from.c_str(),
                   AT_FDCWD, to.c_str(), 0);
}

task<> remove_file(path_text path) {
  co_await request("remove " + path.quoted(), &io_uring_prep_unlinkat, AT_FDCWD, path.c_str(), 0);
}

task<> create_directory(path_text path, unsigned permissions) {
  co_await request("create directory " + path.quoted(), &io_uring_prep_mkdirat, AT_FDCWD, path.c_str(), permissions);
}

task<> remove_directory(path_text path) {
  co_await request("remove directory " + path.quoted(), &io_uring_prep_unlinkat, AT_FDCWD, path.c_str(), AT_REMOVEDIR);
}

}  // namespace gyre
