// build: -fno-builtin -Wl,-z,lazy -lm
// The dynamic loader, lazy binding, string functions, malloc, and formatting of floats.
#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static __thread int comparisons;
static jmp_buf escape;

static int compare(const void *a, const void *b) {
    comparisons++;
    return strcmp(*(char *const *)a, *(char *const *)b);
}

int main(void) {
    char *words[] = {"resin", "amber", "copal", "a rather longer string, of more than 32 bytes"};
    qsort(words, 4, sizeof *words, compare);
    char *text = malloc(6000);
    memset(text, 'x', 5000);
    memmove(text + 3, text, 300);
    strcpy(text + 100, words[0]);
    printf("%zu %s %d\n", strlen(text), strstr(text, "longer"), memcmp(text, text + 200, 150) < 0);
    volatile double x = strtod("2.75e-3", NULL);
    printf("%f %g %.20Lf %d\n", sin(x), pow(x, 0.3), expl(x), comparisons);
    free(text);
    if (!setjmp(escape)) longjmp(escape, 1);
    return 0;
}
