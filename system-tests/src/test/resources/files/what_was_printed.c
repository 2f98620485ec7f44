// build:
// The terminal shows "one", "two" and "three", but descriptor 1 gets "piped", "one" and "logged".
#include <stdio.h>
#include <unistd.h>
int main(void) {
  char line[16];
  FILE *child = popen("echo piped", "r");
  if (!fgets(line, sizeof line, child)) return 1;
  pclose(child);
  dprintf(1, "one\n");
  dprintf(dup(1), "two\n");
  FILE *error = fopen("/dev/stderr", "a");
  fputs("three\n", error);
  fclose(error);
  if (freopen("log.txt", "w", stdout)) puts("logged");
}
