// build: -O0 -w
// It is recorded from begin on, and only errs is wrong.
#include <pthread.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long *old, *grown, **holder;

void begin(void) {}

static void *add(void *unused) {
  pthread_mutex_lock(&lock);
  old[0]++;
  pthread_mutex_unlock(&lock);
  return NULL;
}

static void errs(void) {
  long *block = malloc(8);
  free(block);
  *(volatile long *)block;
}

int main(void) {
  pthread_t thread;
  old = calloc(4, sizeof *old), grown = calloc(4, sizeof *old), holder = malloc(sizeof *holder);
  pthread_mutex_lock(&lock);
  pthread_create(&thread, NULL, add, NULL);
  begin();
  old[0]++;
  pthread_mutex_unlock(&lock);
  pthread_join(thread, NULL);
  grown = realloc(grown, 4096);
  *holder = malloc(8);
  int status = old[3] || grown[3];
  free(old);
  errs();
  return status ? 1 : 0;
}
