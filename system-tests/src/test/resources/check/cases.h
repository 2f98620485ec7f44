// Runs each case in a process of its own. A line that errs ends in "// KIND", and the line of its cause in "// cause".
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __clang__
#define OPAQUE __attribute__((noinline))
#else
#define OPAQUE __attribute__((noipa))
#endif

static void (*cases[64])(void);
static int case_count;

#define CASE(name)                                                             \
  static void name(void);                                                      \
  __attribute__((constructor)) static void add_##name(void) { cases[case_count++] = name; } \
  OPAQUE static void name(void)

// These keep the compiler from seeing through a case.
OPAQUE static void use(const volatile void *pointer) { __asm__ volatile("" : : "r"(pointer) : "memory"); }
OPAQUE static long number(long value) {
  __asm__ volatile("" : "+r"(value));
  return value;
}
#define STAY __asm__ volatile("" : : : "memory")

int main(void) {
  for (int i = 0; i < case_count; i++) {
    if (fork() == 0) {
      cases[i]();
      exit(0);
    }
    wait(NULL);
  }
}
