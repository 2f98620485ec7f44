// build:
// A file is missing, and the message does not say so. Another was looked for in vain before, which did no harm.
#include <stdio.h>
#include <unistd.h>
__attribute__((noipa)) FILE *open_settings(void) {
  access("/nonexistent/optional", R_OK);
  return fopen("/nonexistent/settings", "r"); // CAUSE
}
int main(void) {
  FILE *settings = open_settings();
  if (!settings) {
    fputs("cannot start\n", stderr);
    return 3;
  }
  return fclose(settings);
}
