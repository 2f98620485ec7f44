// build: -O0
// Two threads of 200 increments each. Natively the first is done before the second starts.
#include <pthread.h>
#include <unistd.h>

static long counter;

static void *count(void *unused) {
  for (int i = 0; i < 200; i++) counter++;
  return unused;
}

int main(void) {
  pthread_t threads[2];
  pthread_create(&threads[0], 0, count, 0);
  usleep(5000);
  pthread_create(&threads[1], 0, count, 0);
  for (int i = 0; i < 2; i++) pthread_join(threads[i], 0);
  return counter != 400;
}
