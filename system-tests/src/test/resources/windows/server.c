// build: -O2
// Threads that wait in every way, or spin, while a window opens at opens() and closes at closes().
// Half are woken inside it and half after it. Exits with 3 if none of them noticed anything.
#define _GNU_SOURCE
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/rseq.h>
#include <sys/wait.h>
#include <unistd.h>

#define OPAQUE __attribute__((noipa))
#define CHECK(x) ((x) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #x), _exit(1)))
enum { READ, POLL, EPOLL, IN_HANDLER, SUSPEND, SPIN, WAYS };

struct waiter {
  int way, pipe[2];
  volatile int tid, woken;
  pthread_t thread;
} waiters[2 * WAYS];
static __thread struct waiter *self;
static volatile int pending_seen;

OPAQUE void opens(void) {}
OPAQUE void closes(void) {}

OPAQUE void wait_in_read(void) {
  char got[6] = "";
  CHECK(read(self->pipe[0], got, 5) == 5 && !strcmp(got, "hello"));
}

static void on_signal(int signal) {
  if (signal == SIGUSR1) wait_in_read();
  if (signal == SIGUSR2) self->woken = 1;
  if (signal == SIGHUP) pending_seen++;
}

static void *wait_for_it(void *argument) {
  self = argument;
  struct pollfd polled = {self->pipe[0], POLLIN};
  struct epoll_event event = {EPOLLIN, {.u32 = 77}}, seen;
  int epoll = epoll_create1(0);
  sigset_t mask;
  pthread_sigmask(SIG_BLOCK, 0, &mask);
  sigdelset(&mask, SIGUSR2);
  CHECK(!epoll_ctl(epoll, EPOLL_CTL_ADD, self->pipe[0], &event));
  self->tid = gettid();
  switch (self->way) {
    case READ: wait_in_read(); break;
    case POLL: CHECK(poll(&polled, 1, 1000000) == 1 && polled.revents == POLLIN); break;
    case EPOLL: CHECK(epoll_wait(epoll, &seen, 1, -1) == 1 && seen.data.u32 == 77); break;
    case IN_HANDLER: raise(SIGUSR1); break;
    case SUSPEND: CHECK(sigsuspend(&mask) < 0 && errno == EINTR && self->woken); break;
    case SPIN: while (!self->woken) sched_yield();
  }
  pthread_sigmask(SIG_BLOCK, 0, &mask);
  CHECK(sigismember(&mask, SIGUSR2) && sigismember(&mask, SIGTRAP));
  return 0;
}

static char state_of(const char *format, int id, const char *key) {
  char path[64], text[4096] = "";
  snprintf(path, sizeof path, format, id);
  FILE *file = fopen(path, "r");
  CHECK(fread(text, 1, sizeof text - 1, file));
  fclose(file);
  return strstr(text, key)[strlen(key)];
}

static void wake(struct waiter *half) {
  for (struct waiter *w = half; w < half + WAYS; w++) {
    CHECK(write(w->pipe[1], "hello", 5) == 5);
    if (w->way == SUSPEND) pthread_kill(w->thread, SIGUSR2);
    if (w->way == SPIN) w->woken = 1;
    CHECK(!pthread_join(w->thread, 0));
  }
}

static int rseq_cpu(void) {
  return ((volatile struct rseq *)((char *)__builtin_thread_pointer() + __rseq_offset))->cpu_id;
}

static void *nothing(void *unused) { return unused; }

int main(int argc, char **argv) {
  sigset_t blocked;
  sigemptyset(&blocked);
  int signals[] = {SIGUSR1, SIGUSR2, SIGHUP, SIGTRAP};
  for (int i = 0; i < 4; i++) signal(signals[i], on_signal);
  for (int i = 1; i < 4; i++) sigaddset(&blocked, signals[i]);
  sigprocmask(SIG_BLOCK, &blocked, 0);
  cpu_set_t cores, cores_after;
  sched_getaffinity(0, sizeof cores, &cores);
  for (struct waiter *w = waiters; w < waiters + 2 * WAYS; w++) {
    w->way = (w - waiters) % WAYS;
    CHECK(!pipe(w->pipe) && !pthread_create(&w->thread, 0, wait_for_it, w));
    while (!w->tid || (w->way != SPIN && state_of("/proc/self/task/%d/status", w->tid, "State:\t") != 'S')) {
      usleep(1000);
    }
  }
  // Its SIGCHLD is ignored, and must wake no one.
  pid_t child;
  CHECK(!posix_spawn(&child, "/bin/true", 0, 0, (char *[]){"true", 0}, 0) && wait(0) == child);
  kill(getpid(), SIGHUP);

  opens();
  wake(waiters);
  pthread_t late;
  CHECK(!pthread_create(&late, 0, nothing, 0) && !pthread_join(late, 0) && sched_getcpu() >= 0);
  closes();

  wake(waiters + WAYS);
  CHECK(!pending_seen && !sigprocmask(SIG_UNBLOCK, &blocked, 0) && pending_seen == 1);
  CHECK(!sched_getaffinity(0, sizeof cores, &cores_after) && CPU_EQUAL(&cores, &cores_after));
  if (argc > 1) {
    CHECK(state_of("/proc/%d/status", getpid(), "TracerPid:\t") == '0');
    CHECK(__rseq_size == 0 || rseq_cpu() >= 0);
  }
  return 3;
}
