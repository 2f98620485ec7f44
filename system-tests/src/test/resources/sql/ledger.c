// build: -O1 -fno-builtin
// A little of everything that the views describe: threads, a fork, signals and a long kernel write.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

volatile long balance = 100;
volatile int debt;
volatile double rate;
volatile short cells[512];
volatile long late;
char text[10000];
char copy[10000];
static sigjmp_buf recovery;

static inline __attribute__((always_inline)) unsigned scramble(unsigned seed) {
  return seed * 1103515245 + 12345;
}

__attribute__((noinline)) void deposit(long amount) {
  balance += amount; // ten times
}

__attribute__((noinline)) void audit(void) {
  late = 7;
}

__attribute__((noinline)) void embezzle(void) {
  balance = 0; // never
}

static void *shuffle(void *start) {
  unsigned seed = (unsigned long)start;
  for (int i = 0; i < 5000; i++) {
    seed = scramble(seed);
    cells[(seed >> 8) % 512] += seed >> 24;
  }
  return 0;
}

static void on_signal(int number) {
  if (number == SIGSEGV) siglongjmp(recovery, 1);
}

int main(int argc, char **argv) {
  if (argc > 5) embezzle();
  for (int i = 1; i <= 10; i++) deposit(i);
  debt = -5;
  rate = 2.5;

  if (read(open(argv[0], O_RDONLY), text, sizeof text) != sizeof text) return 1;
  void *from = text, *to = copy;
  unsigned long count = sizeof copy;
  __asm__ volatile("rep movsb" : "+S"(from), "+D"(to), "+c"(count) : : "memory");
  strcpy(copy, "a string that is longer than the first piece \xff read");

  // The same address holds two pages in turn.
  volatile char *page = (char *)0x70000000;
  for (int round = 1; round <= 2; round++) {
    mmap((void *)page, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    page[round] = round;
  }

  signal(SIGUSR1, on_signal);
  signal(SIGSEGV, on_signal);
  raise(SIGUSR1);
  if (!sigsetjmp(recovery, 1)) *(volatile int *)16 = 1;
  if (argc > 1) return 0;

  pthread_t thread;
  pthread_create(&thread, 0, shuffle, (void *)1);
  shuffle((void *)2);
  pthread_join(thread, 0);

  if (fork() == 0) {
    balance = -1;
    shuffle((void *)3);
    _exit(3);
  }
  int status;
  wait(&status);
  audit();
  return 0;
}
