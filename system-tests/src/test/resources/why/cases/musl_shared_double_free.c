// build: -specs /usr/lib/x86_64-linux-musl/musl-gcc.specs
// A double free under a shared musl (needs musl-tools), whose first blocks lie in the program's spare data pages.
// Right answer: main frees a block that reject already freed.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
__attribute__((noipa)) char *copy(const char *s) { return strdup(s); }
__attribute__((noipa)) void reject(char *name) { free(name); puts("rejected"); }
int main(void) {
  char *kept = copy("kept");
  char *name = copy("guest");
  reject(name);
  free(name); // CAUSE
  return puts(kept);
}
