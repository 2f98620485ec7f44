// build: -O0
// Sums some numbers from its input file. Without an argument after that, it then crashes.
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

struct style { int indent : 4; double scale; char label[8]; } style = {1, 1.0, "sum"};
int spare = 100;
const char *path;
static int from_file;

static void *load(void *unused) {
  char text[16] = "";
  if (read(open(path, O_RDONLY), text, sizeof text - 1) < 0) abort();
  from_file = atoi(text);
  return 0;
}

__attribute__((noinline)) void chosen(void) {}

int total(int *extra, int count) {
  int sum = 0;
  chosen();
  for (int i = 0; i < count; i++) sum += i;
  if (count == 5) unlink(path);
  while (count == 6) continue;
  if (count == 7) abort();
  pthread_t loader;
  pthread_create(&loader, 0, load, 0);
  pthread_join(loader, 0);
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  printf("%*s%s %g at %ld\n", style.indent, "", style.label, (sum + from_file) * style.scale, now.tv_nsec);
  fflush(stdout);
  return sum + *extra;
}

int main(int argc, char **argv) {
  int one = 1;
  path = argv[1];
  int result = total(argc > 2 ? &one : 0, 4);
  char *block = malloc(1 << 22);
  block[5] = result;
  printf("result %d\n", block[5]);
  return result;
}
