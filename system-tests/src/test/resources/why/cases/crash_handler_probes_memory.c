// build:
// A crash handler, like a JVM's, survives a fault of its own while it writes its report, and then aborts.
// Right answer: the null read in main, whose cause is the return in find.
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
struct entry { int id, value; };
static sigjmp_buf back;
static volatile int probing;
static void on_fault(int sig, siginfo_t *info, void *context) {
  if (probing) siglongjmp(back, 1);
#ifndef NO_PROBE
  probing = 1;
  if (!sigsetjmp(back, 1)) fprintf(stderr, "byte there: %d\n", *(volatile char *)info->si_addr);
  probing = 0;
#endif
  fputs("fatal error\n", stderr);
  abort();
}
__attribute__((noipa)) struct entry *find(int id) {
  static struct entry only = {1, 20};
  return id == 1 ? &only : NULL; // CAUSE
}
int main(void) {
  struct sigaction a = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_NODEFER};
  sigaction(SIGSEGV, &a, 0);
  return find(2)->value; // USE
}
