// build: -O0
// Runs in which a changed value matters to another thread, a signal or another program.
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

volatile int x = 4, flag, *target = &flag;
char command[] = "true; : a comment of over thirty-two characters";

__attribute__((noinline)) void chosen(void) {}

static void *spin(void *unused) {
  while (x == 4 || !*target) flag = 0;
  return 0;
}

static void *look(void *unused) {
  usleep(500000);
  printf("flag %d\n", flag);
  return 0;
}

int main(int argc, char **argv) {
  pthread_t other;
  if (!strcmp(argv[1], "killed")) {
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value = {0, 30000}}, 0);
    chosen();
    while (x == 4) continue;
    puts("got out");
  } else if (!strcmp(argv[1], "spinning")) {
    chosen();
    pthread_create(&other, 0, spin, 0);
    usleep(20000);
  } else if (!strcmp(argv[1], "printing")) {
    pthread_create(&other, 0, look, 0);
    chosen();
    printf("x %d\n", x);
    fflush(stdout);
    flag = 1;
    pthread_join(other, 0);
  } else if (!strcmp(argv[1], "exec")) {
    chosen();
    execl("/bin/sh", "sh", "-c", command, NULL);
  } else if (!strcmp(argv[1], "beyond")) {
    char *file = mmap(0, 1 << 24, PROT_READ, MAP_PRIVATE, open(argv[0], O_RDONLY), 0);
    chosen();
    return file[1 << 23];
  }
}
