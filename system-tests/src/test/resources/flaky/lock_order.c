// build: -O1
// Two threads each take two locks once, in opposite orders.
#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t left = PTHREAD_MUTEX_INITIALIZER, right = PTHREAD_MUTEX_INITIALIZER;

static void *left_first(void *unused) {
  pthread_mutex_lock(&left);
  pthread_mutex_lock(&right);
  pthread_mutex_unlock(&right);
  pthread_mutex_unlock(&left);
  return unused;
}

static void *right_first(void *unused) {
  usleep(2000);
  pthread_mutex_lock(&right);
  pthread_mutex_lock(&left);
  pthread_mutex_unlock(&left);
  pthread_mutex_unlock(&right);
  return unused;
}

int main(void) {
  pthread_t one, other;
  pthread_create(&one, 0, left_first, 0);
  pthread_create(&other, 0, right_first, 0);
  pthread_join(one, 0);
  pthread_join(other, 0);
}
