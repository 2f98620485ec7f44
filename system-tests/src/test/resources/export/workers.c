// build:
// Two threads that make calls, system calls and string stores, for more than one segment.
#include <pthread.h>
#include <sys/random.h>

static pthread_barrier_t start;

__attribute__((noinline)) static void fill(char *bytes, unsigned long count, int with) {
  __asm__ volatile("rep stosb" : "+D"(bytes), "+c"(count) : "a"(with) : "memory");
}

__attribute__((noinline)) static long sum(const volatile char *bytes, int count) {
  long total = 0;
  for (int i = 0; i < count; i++) total += bytes[i];
  return total;
}

static void *work(void *unused) {
  char bytes[1000];
  long total = 0;
  pthread_barrier_wait(&start);
  for (int round = 0; round < 250; round++) {
    fill(bytes, sizeof bytes, round);
    total += getrandom(bytes, 24, 0) + sum(bytes, sizeof bytes);
  }
  return (void *)total;
}

int main(void) {
  pthread_t workers[2];
  pthread_barrier_init(&start, NULL, 2);
  for (int i = 0; i < 2; i++) pthread_create(&workers[i], NULL, work, NULL);
  for (int i = 0; i < 2; i++) pthread_join(workers[i], NULL);
}
