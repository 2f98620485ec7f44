// build: -w -fno-builtin -fno-stack-protector -U_FORTIFY_SOURCE
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include "cases.h"

int table[8], after_table[8];
static int *volatile escaped;

OPAQUE static void fill(int *numbers, long count) {
  for (long i = 0; i < count; i++) ((volatile int *)numbers)[i] = 1; // variable-overflow `scores`
}

CASE(loop_runs_over_a_local) {
  int spare[16] = {0};
  int scores[6];
  use(spare);
  fill(scores, number(7));
  _exit(0);
}

CASE(index_past_a_global) {
  table[number(8)] = 1; // variable-overflow `table`
  use(after_table);
}

CASE(string_past_a_local) {
  char name[8];
  strcpy(name, "much too long"); // variable-overflow `name`
  use(name);
  _exit(0);
}

// In clang's code the byte has to land in a variable with a fixed place. The most used one lies lowest.
CASE(terminator_past_a_local) {
  volatile long length = 0;
  char line[8];
  volatile long count = 0;
  line[0] = 1, line[1] = 2;
  use(line);
  line[2] = 3;
  line[sizeof line] = 0; // variable-overflow `line`
  use(line);
  _exit(0);
}

OPAQUE static void remember(void) {
  int local = 3; escaped = &local; // cause
  use(&local);
}

CASE(frame_has_returned) {
  remember();
  number(*escaped); // use-after-return `local`
  STAY;
}

OPAQUE static void set_if(int *result, long wanted) {
  use(result);
  if (wanted) *result = 1;
}

// Clang makes a frame of one word by pushing a register, which sets that word.
#define ENLARGE_FRAME char room[32]; use(room)

CASE(local_never_set) {
  ENLARGE_FRAME;
  int result; // cause
  set_if(&result, number(0));
  printf("%d\n", result + 1); // uninitialised `result`
  STAY;
}

CASE(index_never_set) {
  ENLARGE_FRAME;
  int index; // cause
  set_if(&index, number(0));
  number(after_table[index & 7]); // uninitialised
  STAY;
}

CASE(action_partly_set) {
  struct sigaction action; // cause
  action.sa_handler = SIG_IGN;
  sigemptyset(&action.sa_mask);
  use(&action);
  sigaction(SIGUSR1, &action, NULL); // uninitialised sigaction
  STAY;
}

CASE(events_never_set) {
  struct pollfd *entry = malloc(sizeof *entry); // cause
  entry->fd = 1;
  poll(entry, 1, 0); // uninitialised poll
  free(entry);
}

CASE(message_has_an_unset_part) {
  int ends[2];
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
  struct iovec part = {malloc(8), 8}; // cause
  sendmsg(ends[0], &(struct msghdr){.msg_iov = &part, .msg_iovlen = 1}, 0); // uninitialised sendmsg
  free(part.iov_base);
}

CASE(closed_twice) {
  int fd = open("/dev/null", O_RDONLY);
  close(fd); // cause
  close(fd); // bad-descriptor
  STAY;
}

CASE(number_given_out_again) {
  int log = open("/dev/null", O_WRONLY);
  close(log); // cause
  open("/dev/null", O_WRONLY);
  write(log, "x", 1); // bad-descriptor
  STAY;
}
