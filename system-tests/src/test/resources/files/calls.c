// build: -w
// Makes calls with each kind of argument, all with the same results in every run.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <dirent.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

static char buffer[4096];

static void files(void) {
  struct stat status;
  struct statx extended;
  umask(022);
  mkdir("d", 0750);
  int file = open("d/caf\303\251 \"x\"", O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0640);
  write(file, "\0001\18\1779\t\\ and then enough bytes to be cut short", 47);
  writev(file, (struct iovec[]){{"ab", 2}, {"c\n", 2}}, 2);
  lseek(file, -3, SEEK_END);
  readv(file, (struct iovec[]){{buffer, 1}, {buffer + 1, 9}}, 2);
  read(file, buffer, 5);
  pread(file, buffer, 32, 1);
  write(file, (void *)8, 4);
  fcntl(file, F_GETFD);
  fcntl(file, F_SETFL, O_NONBLOCK | O_APPEND);
  fcntl(file, F_GETFL);
  fcntl(file, F_SETLK, &(struct flock){.l_type = F_WRLCK, .l_len = 7});
  dup3(file, 20, O_CLOEXEC);
  fstat(file, &status);
  stat("/dev/null", &status);
  statx(file, "", AT_EMPTY_PATH, STATX_SIZE | STATX_MODE, &extended);
  symlink("nowhere", "d/link");
  readlink("d/link", buffer, 64);
  access("d/link", R_OK | X_OK);
  renameat2(AT_FDCWD, "d/link", AT_FDCWD, "d/other", RENAME_NOREPLACE);
  getdents64(open("d", O_DIRECTORY), buffer, sizeof buffer);
  unlinkat(AT_FDCWD, "d", AT_REMOVEDIR);
  open(NULL, O_RDONLY);
  close(99);
}

static void sockets(void) {
  int ends[2], on = 1;
  socklen_t length = sizeof on;
  socketpair(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0, ends);
  setsockopt(ends[0], SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  getsockopt(ends[0], SOL_SOCKET, SO_REUSEADDR, &on, &length);
  send(ends[0], "hello", 5, MSG_NOSIGNAL);
  ioctl(ends[1], FIONREAD, &on);
  poll((struct pollfd[]){{ends[1], POLLIN | POLLPRI}, {-1}}, 2, 0);
  fd_set readable = {};
  FD_SET(ends[1], &readable);
  select(ends[1] + 1, &readable, NULL, NULL, NULL);
  int events = epoll_create1(EPOLL_CLOEXEC);
  epoll_ctl(events, EPOLL_CTL_ADD, ends[1], &(struct epoll_event){EPOLLIN | EPOLLET, {.u64 = 7}});
  epoll_wait(events, (void *)buffer, 4, -1);
  recvmsg(ends[1], &(struct msghdr){.msg_iov = &(struct iovec){buffer, 3}, .msg_iovlen = 1}, 0);
  recv(ends[1], buffer, 9, MSG_DONTWAIT);
  sendmsg(ends[0], &(struct msghdr){.msg_iov = &(struct iovec){"x", 1}, .msg_iovlen = 1}, 0);
  connect(ends[0], &(struct sockaddr_un){AF_UNIX, "absent"}, sizeof(struct sockaddr_un));
  // These are only printed: the descriptor is none, so no address is used.
  bind(-1, &(struct sockaddr_in){AF_INET, htons(80), htonl(INADDR_LOOPBACK)}, 16);
  bind(-1, &(struct sockaddr_in6){AF_INET6, htons(80), 0, in6addr_loopback}, 28);
  length = 16;
  getsockname(socket(AF_INET, SOCK_STREAM, IPPROTO_TCP), (void *)buffer, &length);
  shutdown(ends[0], SHUT_WR);
}

static void process(void) {
  sigset_t set;
  struct sigaction old;
  sigfillset(&set);
  sigprocmask(SIG_BLOCK, &set, &set);
  sigaction(SIGRTMIN + 1, &(struct sigaction){.sa_handler = SIG_IGN, .sa_flags = SA_RESTART}, &old);
  sigaltstack(NULL, (void *)buffer);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  getrlimit(RLIMIT_STACK, (void *)buffer);
  prctl(PR_SET_NAME, "caller");
  uname((void *)buffer);
  nanosleep(&(struct timespec){0, 1000}, NULL);
  setitimer(ITIMER_REAL, &(struct itimerval){}, (void *)buffer);
  timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
  eventfd(3, EFD_SEMAPHORE);
  int word = 0;
  syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE | FUTEX_CLOCK_REALTIME, 1, NULL, NULL, -1);
  syscall(SYS_futex, &word, FUTEX_WAKE, 1);
  void *page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  madvise(page, 4096, MADV_DONTNEED);
  munmap(mremap(page, 4096, 8192, MREMAP_MAYMOVE), 8192);
  execve("absent", (char *[]){"a", "an argument that is too long to be shown whole", NULL}, (char *[]){"A=1", NULL});
}

int main(void) {
  access("the start", F_OK);
  files();
  sockets();
  process();
  _exit(0);
}
