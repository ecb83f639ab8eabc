#include <gyre/file/file.hpp>

#include <gyre/base/errors.hpp>
#include <gyre/flow/as_result.hpp>
#include <gyre/loop/sleep.hpp>
#include "file/file_requests.hpp"
#include "io/descriptor.hpp"
#include "os/sys.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <array>
#include <cerrno>

namespace gyre {
namespace {

// From <linux/openat2.h>, which clashes with a liburing that was built without it and has its own `open_how`.
constexpr std::uint64_t resolve_no_magiclinks = 0x02;
constexpr std::uint64_t resolve_beneath = 0x08;

using detail::descriptor;
using detail::request;
using detail::throw_errno;
using shared_file = std::shared_ptr<descriptor>;

constexpr std::array flags_by_mode{
    O_RDONLY,         O_WRONLY | O_CREAT | O_TRUNC, O_WRONLY | O_CREAT | O_APPEND, O_RDWR,
    O_RDWR | O_CREAT, O_RDWR | O_CREAT | O_EXCL};

/// Keeps a descriptor open during one operation.
class in_use {
 public:
  in_use(shared_file used, const char* verb)
      : file_(std::move(used)), action_(fmt::format("{} {}", verb, detail::name_of(file_.get()))) {
    if (!file_ || !file_->share()) throw_errno(EBADF, action_, "it has been closed");
  }
  in_use(in_use&&) = delete;
  ~in_use() { file_->leave(detail::direction::neither); }

  [[nodiscard]] int fd() const noexcept { return file_->fd(); }
  [[nodiscard]] const std::string& action() const noexcept { return action_; }

 private:
  shared_file file_;
  std::string action_;
};

/// Refuses what has no offsets, and makes the rest blocking: on a non-blocking file io_uring does not wait for the
/// disk.
detail::file_kind make_ready(int fd, const std::string& action) {
  struct stat status{};
  if (sys::fstat(fd, &status) != 0) throw_errno(errno, action);
  if (S_ISDIR(status.st_mode)) throw_errno(EISDIR, action);
  if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) || (S_ISCHR(status.st_mode) && sys::isatty(fd) == 1)) {
    throw_errno(ESPIPE, action, "it is a pipe, socket or terminal; use pipe_stream");
  }
  sys::fcntl(fd, F_SETFL, sys::fcntl(fd, F_GETFL) & ~O_NONBLOCK);
  return detail::storage_kind(fd, status.st_mode);
}

task<file_status> status_of_open(shared_file target) {
  const in_use used(std::move(target), "status of");
  co_return co_await detail::ask_for_status(used.fd(), "", AT_EMPTY_PATH, used.action());
}

task<std::uint64_t> size_in(task<file_status> asking) {
  const file_status status = co_await asking;
  co_return status.size;
}

task<> sync_file(shared_file target, unsigned flags) {
  const in_use used(std::move(target), "sync");
  co_await request(used.action(), &io_uring_prep_fsync, used.fd(), flags);
}

task<> truncate_file(shared_file target, std::uint64_t size) {
  const in_use used(std::move(target), "truncate");
  const int failure =
      co_await detail::file_call([&] { return sys::ftruncate(used.fd(), static_cast<off_t>(size)) == 0 ? 0 : errno; });
  if (failure != 0) throw_errno(failure, fmt::format("{} to {} bytes", used.action(), size));
}

task<> allocate_file(shared_file target, std::uint64_t size) {
  const in_use used(std::move(target), "allocate space for");
  if (size != 0) co_await request(used.action(), &io_uring_prep_fallocate, used.fd(), 0, 0, static_cast<off_t>(size));
}

/// Blocks. Gives a descriptor, or a negated `errno`.
int open_confined(const char* directory, const char* name) {
  const detail::unique_fd root = detail::new_descriptor(sys::open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (root.get() < 0) return -errno;
  open_how how{.flags = O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK,
               .mode = 0,
               .resolve = resolve_beneath | resolve_no_magiclinks};
  // After a rename anywhere on the system the kernel cannot vouch for a `..`, and asks for another try.
  for (int tries_left = 100;; --tries_left) {
    const long fd = sys::syscall(SYS_openat2, root.get(), name, &how, sizeof how);
    if (fd >= 0) return static_cast<int>(fd);
    if (errno != EAGAIN || tries_left == 0) return -errno;
  }
}

/// Awaits `open()`, which gives a descriptor or a negated `errno`, for as long as another process has a lease on the
/// file. The first attempt tells that process to give it up, and the kernel breaks it after fs.lease-break-time.
template <class Open>
task<int> open_past_lease(Open open) {
  using namespace std::chrono_literals;
  for (auto pause = 1ms;; pause = std::min(2 * pause, 50ms)) {
    const int result = co_await open();
    if (result != -EWOULDBLOCK) co_return result;
    co_await sleep_for(pause);
  }
}

/// Takes over what an open has given.
file as_file(int result, const std::string& action, std::string name) {
  if (result < 0) throw_errno(-result, action);
  detail::unique_fd opened = detail::new_descriptor(result);
  if (!opened) throw_errno(errno, action);
  const detail::file_kind kind = make_ready(opened.get(), action);
  return {descriptor::make(std::move(opened), std::move(name)), kind};
}

}  // namespace

detail::file_kind detail::storage_kind(int fd, mode_t type) noexcept {
  return S_ISREG(type) && (sys::fcntl(fd, F_GETFL) & O_DIRECT) == 0 ? file_kind::cached_file : file_kind::storage;
}

task<struct statx> detail::ask_statx(int directory, const char* path, int flags, std::string action) {
  struct statx answer{};
  co_await request(std::move(action), &io_uring_prep_statx, directory, path, flags, STATX_BASIC_STATS, &answer);
  co_return answer;
}

task<file_status> detail::ask_for_status(int directory, const char* path, int flags, std::string action) {
  const struct statx answer = co_await ask_statx(directory, path, flags, std::move(action));
  const auto modified = std::chrono::seconds(answer.stx_mtime.tv_sec) + nanoseconds(answer.stx_mtime.tv_nsec);
  co_return file_status{.size = answer.stx_size,
                        .modified = std::chrono::system_clock::time_point(
                            std::chrono::duration_cast<std::chrono::system_clock::duration>(modified)),
                        .permissions = answer.stx_mode & 07777U,
                        .is_regular = S_ISREG(answer.stx_mode),
                        .is_directory = S_ISDIR(answer.stx_mode)};
}

// Without O_NONBLOCK, opening a FIFO would hold a thread until its other end came.
task<file> file::open(path_text path, file_mode mode, unsigned permissions) {
  const std::string action = "open " + path.quoted();
  const int flags = flags_by_mode.at(static_cast<std::size_t>(mode)) | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
  const auto attempt = [&]() -> task<int> {
    const auto fd =
        co_await as_result(request(action, &io_uring_prep_openat, AT_FDCWD, path.c_str(), flags, permissions));
    co_return fd.value_or(-fd.error().value());
  };
  const int result = co_await open_past_lease(attempt);
  co_return as_file(result, action, path.quoted());
}

task<file> file::open_beneath(path_text directory, path_text name) {
  const std::string action = fmt::format("open {} beneath {}", name.quoted(), directory.quoted());
  const auto attempt = [&] {
    return detail::file_call([&] { return open_confined(directory.c_str(), name.c_str()); });
  };
  const int result = co_await open_past_lease(attempt);
  if (result == -EXDEV) throw_errno(EXDEV, action, "it leads outside that directory");
  if (result == -ENOSYS) throw_errno(ENOSYS, action, "this needs Linux 5.6 or later");
  co_return as_file(result, action, name.quoted());
}

file file::adopt(int fd) {
  std::string name = fmt::format("descriptor {}", fd);
  const detail::file_kind kind = make_ready(fd, "adopt " + name);
  sys::fcntl(fd, F_SETFD, FD_CLOEXEC);
  return {descriptor::make(detail::unique_fd(fd), std::move(name)), kind};
}

task<file_status> file::status() const { return status_of_open(shared_descriptor()); }
task<std::uint64_t> file::size() const { return size_in(status()); }
task<> file::sync() { return sync_file(shared_descriptor(), 0); }
task<> file::sync_data() { return sync_file(shared_descriptor(), IORING_FSYNC_DATASYNC); }
task<> file::truncate(std::uint64_t size) { return truncate_file(shared_descriptor(), size); }
task<> file::allocate(std::uint64_t size) { return allocate_file(shared_descriptor(), size); }

}  // namespace gyre
