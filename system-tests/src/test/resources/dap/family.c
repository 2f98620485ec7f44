// build: -O0
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

int shared = 3;

static void *work(void *unused) {
  return unused;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, work, NULL);
  pthread_join(thread, NULL);
  if (fork() == 0) {
    shared = 100;
    _exit(0);
  }
  wait(NULL);
  *(volatile int *)0 = 1;
}
