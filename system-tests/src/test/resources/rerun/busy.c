// build:
// A run that no other would repeat: threads race, a timer breaks in, children talk through a pipe
// and shared memory, and all of it goes by the clock and by random bytes. It prints a sum of that.
// With a path, it first reads that file, and then writes it.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

#define LARGE (3 << 20)
volatile unsigned long sum, alarms;
unsigned long *shared;

static void on_alarm(int signal) { alarms++; }

__attribute__((noinline)) void mix(void) {
  for (int i = 0; i < 20000; i++) sum = sum * 31 + i + alarms;
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  sum += now.tv_nsec + __rdtsc();
}

static void *work(void *unused) {
  pthread_setname_np(pthread_self(), "worker");
  for (int i = 0; i < 20; i++) mix(), usleep(4000);
  return 0;
}

int main(int argc, char **argv) {
  if (argc > 1) {
    int file = open(argv[1], O_RDWR);
    if (read(file, (void *)&sum, 8) != 8 || write(file, "touched", 7) != 7) return 1;
  }
  unsigned long seed;
  if (getrandom(&seed, sizeof seed, 0) < 0) return 1;
  sum += seed;
  shared = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  int ends[2];
  if (pipe2(ends, O_CLOEXEC)) return 1;
  if (fork() == 0) {
    for (int i = 0; i < 20; i++) mix(), *shared += sum, usleep(4000);
    _exit(write(ends[1], (void *)&sum, 8) != 8);
  }
  signal(SIGALRM, on_alarm);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 7000}, {0, 7000}}, 0);
  pthread_t threads[2];
  for (int i = 0; i < 2; i++) pthread_create(&threads[i], 0, work, 0);
  // More than one execution of a light recording may do.
  void *block = malloc(LARGE), *to = block;
  unsigned long count = LARGE;
  __asm__ volatile("rep stosb" : "+D"(to), "+c"(count) : "a"(seed) : "memory");
  sum += ((char *)realloc(block, 2 * LARGE))[LARGE - 1];
  for (int i = 0; i < 2; i++) pthread_join(threads[i], 0);
  if (read(ends[0], &seed, 8) != 8) return 1;
  wait(0);
  printf("%lu\n", sum + seed + *shared);
  return 3;
}
