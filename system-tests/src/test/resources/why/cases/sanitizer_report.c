// build: -fsanitize=address
// AddressSanitizer reports a use after free and exits with 1 (or aborts, with abort_on_error=1).
// Right answer: the read in main of the block that drop freed.
#include <stdio.h>
#include <stdlib.h>
const char *__asan_default_options(void) { return "detect_leaks=0:symbolize=0"; }
__attribute__((noipa)) void drop(int *counts) {
  free(counts); // CAUSE
}
int main(void) {
  int *counts = calloc(4, sizeof *counts);
  drop(counts);
  printf("%d\n", counts[1]); // USE
}
