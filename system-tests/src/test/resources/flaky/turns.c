// build: -O1 -static
// Prints the order in which three threads took a lock. Nothing in it depends on the clock.
#include <pthread.h>
#include <stdio.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char order[64];
static int taken;

static void *take_turns(void *letter) {
  for (int i = 0; i < 20; i++) {
    pthread_mutex_lock(&lock);
    order[taken++] = *(char *)letter;
    pthread_mutex_unlock(&lock);
  }
  return 0;
}

int main(void) {
  pthread_t threads[3];
  for (int i = 0; i < 3; i++) pthread_create(&threads[i], 0, take_turns, "abc" + i);
  for (int i = 0; i < 3; i++) pthread_join(threads[i], 0);
  puts(order);
}
