// build: -O2 -fno-optimize-sibling-calls
// Does the same on every run: fills each kind of memory, and calls step() from deep in a stack that
// has a callback and a signal handler in it, but no tail call, which would leave no frame to unwind.
// Takes the number of rounds.
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define OPAQUE __attribute__((noipa))
enum { PAGE = 4096, CELLS = 4096 };

long before = 1, steps, rounds;
unsigned long noise = 1, cells[CELLS];
char *text, *moving, *private_file, *shared, *shared_file, *discarded;

OPAQUE long step(long n) {
  for (int i = 0; i < 400; i++) {
    noise = noise * 6364136223846793005 + 1442695040888963407;
    cells[noise >> 52] += noise >> 20;
  }
  shared[n % PAGE] = shared_file[n % PAGE] += 3;
  return ++steps + n;
}

OPAQUE long descend(int levels, long kept) {
  volatile long on_stack = 100 + levels;
  long sum = 0;
  if (levels > 0) return descend(levels - 1, kept * 3) + kept + on_stack;
  for (long n = 0; n < rounds; n++) sum += step(n);
  return sum;
}

static void handler(int signal) { before += descend(3, signal) == 0; }

static int compare(const void *a, const void *b, void *unused) {
  kill(getpid(), SIGUSR1);
  return *(const int *)a - *(const int *)b;
}

OPAQUE void finale(void) { free(text); }

int main(int argc, char **argv) {
  rounds = atol(argv[1]);
  before = 42;
  text = strdup("written before");
  int file = open("mapped", O_RDWR | O_CREAT | O_TRUNC, 0600), anonymous = MAP_PRIVATE | MAP_ANONYMOUS;
  if (ftruncate(file, 3 * PAGE) || pwrite(file, "from the file", 14, PAGE) < 0) return 1;
  private_file = mmap(0, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
  shared_file = mmap(0, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 2 * PAGE);
  shared = mmap(0, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  moving = mmap(0, PAGE, PROT_READ | PROT_WRITE, anonymous, -1, 0);
  discarded = mmap(0, 1L << 36, PROT_READ | PROT_WRITE, anonymous | MAP_NORESERVE, -1, 0);
  strcpy(private_file, "copied on write");
  strcpy(moving, "moves");
  strcpy(discarded, "discarded");
  signal(SIGUSR1, handler);
  int pair[] = {2, 1};
  qsort_r(pair, 2, sizeof *pair, compare, 0);

  moving = mremap(moving, PAGE, 64 * PAGE, MREMAP_MAYMOVE);
  madvise(discarded, PAGE, MADV_DONTNEED);
  if (pwrite(file, "X", 1, 0) < 0 || pwrite(file, "F", 1, PAGE) < 0) return 1;
  if (fork() == 0) _exit(shared[0] = strlen(text) + strlen(moving));
  wait(0);
  printf("%s|%s|%s|%s|%s|%d\n", text, moving, private_file, private_file + PAGE, discarded, shared[0]);
  finale();
  return 7;
}
