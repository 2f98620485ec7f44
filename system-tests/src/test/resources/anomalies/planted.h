// -DBUG=N plants one bug, which a comment "bug N, in FUNCTION: ..." describes. The input comes from
// the seed in argv[1]. A run fails if its output is not $EXPECTED, which -DBUG=0 gives.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PLANT(number, wrong, right) (BUG == (number) ? (wrong) : (right))
#define BELOW(n) ((int)(random() % (n)))

static char *output;
static size_t output_size;

static void begin(const char *seed) {
  srandom(atoi(seed));
  if (getenv("EXPECTED")) stdout = open_memstream(&output, &output_size);
}
static int check(void) {
  fflush(stdout);
  if (!output || !strcmp(output, getenv("EXPECTED"))) return 0;
  fputs("wrong output\n", stderr);
  return 1;
}
