// build:
// Workers take jobs from a queue, and note who got each. The last line then crashes, unless -DFIXED.
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define WORKERS 3
#define JOBS 40

static pthread_mutex_t queue = PTHREAD_MUTEX_INITIALIZER, notes = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t filled = PTHREAD_COND_INITIALIZER, never = PTHREAD_COND_INITIALIZER;
static sem_t done;
static int offered, taken, closed, noted, busy;
static char owners[JOBS + 1], finishers[JOBS + 1];

static void *work(void *name) {
  for (;;) {
    pthread_mutex_lock(&queue);
    while (taken == offered && !closed) pthread_cond_wait(&filled, &queue);
    int job = taken < offered ? taken++ : -1;
    pthread_mutex_unlock(&queue);
    if (job < 0) return NULL;
    owners[job] = *(char *)name;
#ifdef FIXED
    fprintf(stderr, "trace: job %d\n", job);
    for (volatile int i = 0; i < job % 7 * 20000; i++) {}
#endif
    if (pthread_mutex_trylock(&notes)) {
      pthread_mutex_lock(&notes);
      busy++;
    }
    finishers[noted++] = *(char *)name;
    if (job % 5 == 0) dprintf(1, "%s has job %d\n", (char *)name, job);
    pthread_mutex_unlock(&notes);
    sem_post(&done);
  }
}

int main(void) {
  char *names[] = {"a", "b", "c"};
  pthread_t workers[WORKERS];
  sem_init(&done, 0, 0);
  for (int i = 0; i < WORKERS; i++) pthread_create(&workers[i], NULL, work, names[i]);
  for (int job = 0; job < JOBS; job++) {
    pthread_mutex_lock(&queue);
    offered++;
    pthread_cond_signal(&filled);
    if (job % 10 == 0) {
      struct timespec soon;
      clock_gettime(CLOCK_REALTIME, &soon);
      pthread_cond_timedwait(&never, &queue, &soon);
    }
    pthread_mutex_unlock(&queue);
  }
  for (int job = 0; job < JOBS; job++) sem_wait(&done);
  pthread_mutex_lock(&queue);
  closed = 1;
  pthread_cond_broadcast(&filled);
  pthread_mutex_unlock(&queue);
  for (int i = 0; i < WORKERS; i++) pthread_join(workers[i], NULL);
  dprintf(1, "%s %s %d\n", owners, finishers, busy);
#ifndef FIXED
  *(volatile int *)0 = 0;
#endif
  return 0;
}
