// The system calls that are made outside a driver. The layers above call them by these names, which a test checks, so
// that there is one place at which to put something else in the kernel's stead.
#pragma once

#include <dirent.h>
#include <fcntl.h>
#include <net/if.h>
#include <netdb.h>
#include <poll.h>
#include <spawn.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <csignal>

namespace gyre::sys {

// NOLINTBEGIN(misc-unused-using-decls)
using ::bind;
using ::close;
using ::closedir;
using ::connect;
using ::eventfd;
using ::eventfd_read;
using ::eventfd_write;
using ::fchmod;
using ::fchown;
using ::fcntl;
using ::fdopendir;
using ::fremovexattr;
using ::fsetxattr;
using ::fstat;
using ::ftruncate;
using ::getaddrinfo;
using ::getpeername;
using ::getsockname;
using ::getsockopt;
using ::getxattr;
using ::if_nametoindex;
using ::ioctl;
using ::isatty;
using ::kill;
using ::listen;
using ::lstat;
using ::open;
using ::pipe2;
using ::poll;
using ::posix_spawnp;
using ::read;
using ::readdir;
using ::recvmmsg;
using ::sendmmsg;
using ::setsockopt;
using ::shutdown;
using ::sigaction;
using ::socket;
using ::socketpair;
using ::syscall;
using ::unlink;
using ::waitpid;
using ::write;
// NOLINTEND(misc-unused-using-decls)

}  // namespace gyre::sys
