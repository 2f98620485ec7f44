// build: -w
// Crashes, each in a child, on what was made before `begin`, where the recording starts.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noipa))

struct job {
  struct job *next;
  long padding[3];
};

struct job *old;
int zero;

APART void *keep(void *pointer) { return pointer; }
APART void begin(void) {}

APART long crash(int way) {
  if (way == 0) return 100 / zero;
  if (way == 4) fputs("\033[2Jgone\n", stderr), abort();
  free(keep(old));  // first_free
  if (way == 1) free(keep(old));  // second_free
  if (way == 2) memset(keep(malloc(sizeof *old)), 'x', sizeof *old);
  return old->next->padding[0];
}

int main(void) {
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  old = malloc(sizeof *old);
  old->next = old;
  begin();
  for (int way = 0; way < 5; way++) {
    pid_t child = fork();
    if (child == 0) _exit(crash(way));
    waitpid(child, NULL, 0);
    dprintf(1, "%d\n", child);
  }
}
