// build: -O2
// A pointer is checked and then used, once. Another thread clears it, natively much later.
#include <pthread.h>
#include <unistd.h>

static int setting = 7;
static int *volatile current = &setting;
static volatile long total;

static void *use(void *unused) {
  if (current) total += *current;
  return unused;
}

static void *clear(void *unused) {
  usleep(20000);
  current = 0;
  return unused;
}

int main(void) {
  pthread_t user, clearer;
  pthread_create(&user, 0, use, 0);
  pthread_create(&clearer, 0, clear, 0);
  pthread_join(user, 0);
  pthread_join(clearer, 0);
}
