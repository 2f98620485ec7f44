// build: -w
// Names threads in each way, and sleeps between two readings of the clock.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <unistd.h>

static pthread_barrier_t named;

static void *run(void *name) {
  if (name) prctl(PR_SET_NAME, name);
  pthread_barrier_wait(&named);
}

int main(void) {
  pthread_t threads[3];
  pthread_barrier_init(&named, NULL, 4);
  pthread_create(&threads[0], NULL, run, NULL);
  pthread_create(&threads[1], NULL, run, "a name that is too long");
  pthread_create(&threads[2], NULL, run, NULL);
  pthread_setname_np(threads[2], "from outside");
  prctl(PR_SET_NAME, "boss");
  pthread_barrier_wait(&named);
  for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);

  struct timeval before, after;
  gettimeofday(&before, NULL);
  sleep(1);
  gettimeofday(&after, NULL);
  printf("%ld %ld\n", before.tv_sec * 1000000 + before.tv_usec, after.tv_sec * 1000000 + after.tv_usec);
}
