// build:
// One thread spins on the buffer that another is blocked in reading into, and counts its rounds.
// The bytes come from a third thread, and from a timer.
#include "check.h"
#include <sys/timerfd.h>

static volatile unsigned long word;
static int source, ends[2];

static void *reader(void *unused) {
  NEED(read(source, (void *)&word, sizeof word) == sizeof word);
  return 0;
}

static void *writer(void *unused) {
  usleep(2000);
  NEED(write(ends[1], "12345678", 8) == 8);
  return 0;
}

static unsigned long rounds_until_read(void) {
  pthread_t thread;
  unsigned long rounds = 0;
  word = 0;
  pthread_create(&thread, 0, reader, 0);
  // Slow rounds keep the trace small.
  while (!word) {
    rounds++;
    __builtin_ia32_pause();
  }
  pthread_join(thread, 0);
  return rounds;
}

int main(void) {
  volatile unsigned long rounds = 0;
  pthread_t thread;
  NEED(pipe(ends) == 0);
  source = ends[0];
  pthread_create(&thread, 0, writer, 0);
  rounds += rounds_until_read();
  pthread_join(thread, 0);

  source = timerfd_create(CLOCK_MONOTONIC, 0);
  for (int i = 0; i < 3; i++) {
    NEED(timerfd_settime(source, 0, &(struct itimerspec){.it_value.tv_nsec = 30000000}, 0) == 0);
    rounds += rounds_until_read();
  }
  return 0;
}
