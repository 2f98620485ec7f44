// build: -w -fopenmp
// What only seems to order two accesses, and what only seems not to.
#include <pthread.h>
#include <sched.h>
#include <spawn.h>

#include "cases.h"

#define IS_READY __atomic_load_n(&ready, __ATOMIC_ACQUIRE)
#define SET_READY __atomic_store_n(&ready, 1, __ATOMIC_RELEASE)
#define LOAD(x) __atomic_load_n(&(x), __ATOMIC_ACQUIRE)
#define STORE(x, value) __atomic_store_n(&(x), value, __ATOMIC_RELEASE)
#define is_done() LOAD(done)
#define mark_done() STORE(done, 1)
#define lock pthread_mutex_lock
#define unlock pthread_mutex_unlock

static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER,
                       gate = PTHREAD_MUTEX_INITIALIZER;
int ready, done, early, late, references, total, latest;

static pthread_t start(void *(*function)(void *)) {
  pthread_t thread;
  pthread_create(&thread, NULL, function, NULL);
  return thread;
}

static void *publish(void *unused) {
  early = 1;
  SET_READY;
  late = 2;
  mark_done();
  return NULL;
}

CASE(atomics_behind_macros) {
  pthread_t thread = start(publish);
  while (!IS_READY) sched_yield();
  number(early);
  while (!is_done()) sched_yield();
  number(late);
  pthread_join(thread, NULL);
}

static void *note_latest(void *unused) {
#pragma omp atomic write
  latest = 1;
  return NULL;
}

CASE(atomic_by_pragma) {
  pthread_t one = start(note_latest), other = start(note_latest);
  pthread_join(one, NULL);
  pthread_join(other, NULL);
}

CASE(spawn_waits_for_its_child) {
  pthread_join(start(note_latest), NULL);
  char *arguments[] = {"true", NULL};
  pid_t child;
  posix_spawnp(&child, "true", NULL, NULL, arguments, arguments + 1);
  memset(arguments, 0, number(sizeof arguments));
  use(arguments);
  wait(NULL);
}

OPAQUE static void log_release(int count) { number(count); }

static void reset_references(void) {
  references = 5; // cause
}

static void *atomically(void *unused) {
  usleep(50000);
  log_release(references++); // data-race
  return NULL;
}

CASE(names_make_nothing_atomic) {
  pthread_t thread = start(atomically);
  reset_references();
  pthread_join(thread, NULL);
}

static void reset_total(void) {
  total = 2; // cause
}

static void *set_total(void *unused) {
  usleep(50000);
  lock(&first);
  total = 1; // data-race
  unlock(&first);
  return NULL;
}

CASE(waiting_for_a_thread_tells_it_nothing) {
  pthread_t thread = start(set_total);
  reset_total();
  pthread_join(thread, NULL);
}

static void forwards(void) {
  lock(&first);
  lock(&second); // cause
  unlock(&second);
  unlock(&first);
}

static void *backwards(void *unused) {
  lock(&second);
  lock(&first);
  unlock(&first);
  unlock(&second);
  return NULL;
}

CASE(opposite_order_before_the_thread_starts) {
  forwards();
  pthread_join(start(backwards), NULL);
}

static void *gated_backwards(void *unused) {
  usleep(50000);
  lock(&gate);
  lock(&second);
  lock(&first); // deadlock
  unlock(&first);
  unlock(&second);
  unlock(&gate);
  return NULL;
}

CASE(an_order_that_was_safe_the_first_time) {
  pthread_t thread = start(gated_backwards);
  lock(&gate);
  forwards();
  unlock(&gate);
  forwards();
  pthread_join(thread, NULL);
}
