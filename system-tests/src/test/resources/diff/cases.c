// build: -O1 -fno-builtin -fno-inline
// The first letter of argv[1] chooses a case, or with 'a' all, each in a process of its own. The
// second is the input. A comment that starts with @ marks a line that the tests expect.
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

volatile int sink, low = 3, high = 4;
int input, *pointer;

void *allocate(void *name) {
  for (int i = 0; i < 50; i++) free(strdup(name));
  printf("%s is done\n", (char *)name);
  return 0;
}

void tick(int signal) { sink = signal; }

int noise(char *name) {
  struct timespec start, end;
  clock_gettime(CLOCK_MONOTONIC, &start);
  signal(SIGCHLD, tick);
  char *copy = malloc(strlen(name) + 1), line[64];
  strcpy(copy, name);
  pthread_t threads[2];
  for (int i = 0; i < 2; i++) pthread_create(&threads[i], 0, allocate, i ? "left" : "right");
  for (int i = 0; i < 2; i++) pthread_join(threads[i], 0);
  fflush(stdout);
  if (!fork()) _exit(getenv("ABSENT") != 0);
  wait(0);
  clock_gettime(CLOCK_MONOTONIC, &end);
  printf("%s[%d] has %p and %p\n", copy, getpid(), copy, line);
  printf("took %f s, until %ld\n", (end.tv_nsec - start.tv_nsec) / 1e9 + end.tv_sec - start.tv_sec, end.tv_nsec);
  return 0;
}

int order(const void *a, const void *b) { return *(int *)a - *(int *)b; }  // @order

void *work(void *limit) {
  for (int i = 0; i < (long)limit; i++) sink++;  // @loop
  return 0;
}

void string(char *word) {
  if (strcmp(word, "1") == 0) puts("one");  // @strcmp
}

void file(void) {
  FILE *opened = fopen(input ? "/dev/null/absent" : "/dev/null", "r");
  if (opened) fclose(opened);  // @open
}

void sort(void) {
  int numbers[] = {input * 9, 5, 3, 7, 4, 8};
  qsort(numbers, 6, sizeof(int), order);
}

void aim(void) { pointer = (int *)((long)&input * !input); }
void crash(void) { *pointer = 1; }  // @crash

int choose(int a, int b) { return input ? a : b; }  // @cmov

void family(void) {
  if (!fork()) {
    pthread_t threads[2];
    for (long i = 0; i < 2; i++) pthread_create(&threads[i], 0, work, (void *)(5 + i * input));
    for (int i = 0; i < 2; i++) pthread_join(threads[i], 0);
    _exit(0);
  }
  wait(0);
}

int run(char which, char **argv) {
  switch (which) {
    case 'n': return noise(argv[0]);
    case 's': return string(argv[1] + 1), 0;
    case 'f': return file(), 0;
    case 'q': return sort(), 0;
    case 'c': return aim(), crash(), 0;
    case 'o': return printf("pid %d chose %d\n", getpid(), 100 * choose(low, high)), 0;
    case 'x': return choose(low, high);
    default: return family(), 0;
  }
}

int main(int argc, char **argv) {
  dup2(open("/dev/null", O_WRONLY), 1);
  input = argv[1][1] - '0';  // @input
  if (argv[1][0] != 'a') return run(argv[1][0], argv);
  for (char *which = "nsfqcoxt"; *which; which++) {
    if (!fork()) exit(run(*which, argv));
    wait(0);
  }
}
