// build: -w
// Opens descriptors in many ways. Before and after an exec, a child prints what /proc says it has.
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* The call of getppid marks the moment. */
void list(void) {
  getppid();
  for (int fd = 0; fd < 64; fd++) {
    char link[32], path[4096] = "";
    sprintf(link, "/proc/self/fd/%d", fd);
    if (readlink(link, path, sizeof path - 1) > 0) dprintf(1, "%d,%d,%s\n", getpid(), fd, path);
  }
}

static void pass(int ends[2], int fd) {
  char control[CMSG_SPACE(sizeof fd)], byte = 'x';
  struct msghdr message = {NULL, 0, &(struct iovec){&byte, 1}, 1, control, sizeof control};
  *CMSG_FIRSTHDR(&message) = (struct cmsghdr){CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS};
  memcpy(CMSG_DATA(CMSG_FIRSTHDR(&message)), &fd, sizeof fd);
  sendmsg(ends[0], &message, 0);
  recvmsg(ends[1], &message, MSG_CMSG_CLOEXEC);
}

int main(int argc, char **argv) {
  if (argc > 1) return list(), 0;
  int file = open("data.txt", O_RDWR | O_CREAT, 0600), ends[2], pair[2];
  char text[8];
  write(file, "abc", 3);
  pread(file, text, sizeof text, 1);
  sendfile(creat("copy.txt", 0600), file, &(off_t){0}, 3);
  pipe2(ends, O_CLOEXEC);
  socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
  pass(pair, file);
  eventfd(0, EFD_CLOEXEC);
  memfd_create("scratch", 0);
  fcntl(ends[0], F_DUPFD, 30);
  dup2(file, ends[1]);
  close(socket(AF_UNIX, SOCK_DGRAM, 0));
  list();
  if (fork() == 0) {
    close(file);
    list();
    execl("/proc/self/exe", "again", "list", NULL);
  }
  wait(NULL);
}
