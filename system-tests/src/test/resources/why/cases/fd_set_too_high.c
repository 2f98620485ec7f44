// build: -D_FORTIFY_SOURCE=2
// A descriptor above 1023 goes to FD_SET, and _FORTIFY_SOURCE aborts.
// Right answer: also the descriptor's number, and the open in connect_peer that returned it.
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/select.h>
struct link { int fd; } peer;
__attribute__((noipa)) void connect_peer(void) {
  peer.fd = open("/dev/null", O_RDONLY); // CAUSE
}
__attribute__((noipa)) int wait_for(struct link *l) {
  fd_set set;
  FD_ZERO(&set);
  FD_SET(l->fd, &set); // USE
  return select(l->fd + 1, &set, 0, 0, 0);
}
int main(void) {
  struct rlimit r;
  getrlimit(RLIMIT_NOFILE, &r);
  r.rlim_cur = 1200;
  if (setrlimit(RLIMIT_NOFILE, &r)) return 2;
  for (int i = 0; i < 1100; i++) open("/dev/null", O_RDONLY);
  connect_peer();
  printf("%d\n", wait_for(&peer));
}
