// build: -w
#include <pthread.h>
#include <semaphore.h>

#include "cases.h"

static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both;
long total;

static void together(void *(*one)(void *), void *(*other)(void *)) {
  pthread_t threads[2];
  pthread_create(&threads[0], NULL, one, NULL);
  usleep(20000);
  pthread_create(&threads[1], NULL, other, NULL);
  pthread_join(threads[0], NULL);
  pthread_join(threads[1], NULL);
}

static void *set_under_first(void *unused) {
  puts("printing orders nothing");
  pthread_mutex_lock(&first);
  total = 1; // cause
  pthread_mutex_unlock(&first);
  puts("nor does this");
  return NULL;
}

static void *set_under_second(void *unused) {
  puts("second");
  pthread_mutex_lock(&second);
  total = 2; // data-race while it holds `second`
  pthread_mutex_unlock(&second);
  return NULL;
}

CASE(different_locks) { together(set_under_first, set_under_second); }

static void *forwards(void *unused) {
  pthread_mutex_lock(&first);
  pthread_mutex_lock(&second); // cause
  pthread_mutex_unlock(&second);
  pthread_mutex_unlock(&first);
  return NULL;
}

static void *backwards(void *unused) {
  pthread_mutex_lock(&second);
  pthread_mutex_lock(&first); // deadlock so they can deadlock
  pthread_mutex_unlock(&first);
  pthread_mutex_unlock(&second);
  return NULL;
}

CASE(opposite_orders) { together(forwards, backwards); }

static void *holds_first(void *unused) {
  pthread_mutex_lock(&first); // cause
  pthread_barrier_wait(&both);
  pthread_mutex_lock(&second);
  return NULL;
}

static void *holds_second(void *unused) {
  pthread_mutex_lock(&second);
  pthread_barrier_wait(&both);
  usleep(50000);
  alarm(1);
  pthread_mutex_lock(&first); // deadlock as it waits too
  return NULL;
}

CASE(each_waits_for_the_other) {
  pthread_barrier_init(&both, NULL, 2);
  together(holds_first, holds_second);
}

CASE(never_posted) {
  static sem_t done;
  pthread_t thread;
  sem_init(&done, 0, 0);
  pthread_create(&thread, NULL, forwards, NULL);
  pthread_join(thread, NULL);
  alarm(1);
  sem_wait(&done); // deadlock no thread is left
  STAY;
}
