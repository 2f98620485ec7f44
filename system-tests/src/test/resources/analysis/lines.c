// build:
// Loops, branches and calls in the shapes that make line counts differ. With an argument it runs for many segments.
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

static volatile long sink;
static jmp_buf escape;

__attribute__((noinline)) static int twice(int x) { return 2 * x; }

__attribute__((noinline)) static int fibonacci(int n) {
  if (n < 2)
    return n;
  return fibonacci(n - 1) + fibonacci(n - 2);
}

static inline __attribute__((always_inline)) long square(long x) {
  long product = x * x + sink; // SQUARE
  return product;
}

static inline __attribute__((always_inline)) void accumulate(long x) {
  for (int k = 0; k < x % 4; k++)
    sink += k;
  sink += square(x); // INNER
}

__attribute__((noinline)) static void loops(int n) {
  for (int i = 0; i < n; i++) {
    if (i % 3 == 0)
      continue;
    sink += twice(i) + twice(i + 1); // CALLS
  }
  for (int i = 0; i < n; i++) sink += i;
  for (int i = 0; i < n; i++) sink += twice(i);
  int left = n;
  while (left > 0) {
    left -= 2;
    switch (left % 5) {
      case 0:
        sink++;
        break;
      case 1:
        sink--;
      default:
        sink += 2;
    }
  }
  do {
    sink += left++;
  } while (left < 7);
  for (int i = 0; i < n; i++)
    accumulate(i); // OUTER
}

__attribute__((noinline)) static void spin(long rounds) {
  for (long i = 0; i < rounds; i++) sink += i; // SPIN
}

static inline __attribute__((always_inline)) void spin_twice(long rounds) {
  spin(rounds);
  spin(rounds);
  sink = 1;
}

static void *worker(void *rounds) {
  spin((long)rounds);
  return NULL;
}

__attribute__((noinline)) static void leave(void) {
  longjmp(escape, 1);
}

int main(int argc, char **argv) {
  long rounds = argc > 1 ? atol(argv[1]) : 10;
  pthread_t thread;
  loops(20 + argc);
  sink = fibonacci(9 + argc);
  if (argc > 1)
    pthread_create(&thread, NULL, worker, (void *)rounds);
  spin_twice(rounds); // LONG
  if (argc > 1)
    pthread_join(thread, NULL);
  if (setjmp(escape) == 0)
    leave();
  sink = (long)malloc(8);
  puts("done"); // LAST
  return 0;
}
