// build: -O2 -fno-builtin -fno-stack-protector -U_FORTIFY_SOURCE
// Leaves and enters functions in every odd way. Each probe names the functions of this file that are
// on its stack, innermost first. It ends in a crash, with a smashed stack.
#define _GNU_SOURCE
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define FUNCTION __attribute__((noipa))
#define NO_TAIL_CALL __asm__ volatile("")

static volatile long sink;
static sigjmp_buf escape;

FUNCTION void probe(const char *expected) {
  for (int i = 0; i < 3000; i++) sink += expected[0];
}

FUNCTION long tail_end(long n) { probe("tail_end tail_middle tail_start main"); return n + 1; }
FUNCTION long tail_middle(long n) { return tail_end(n * 2); }
FUNCTION long tail_start(long n) { return tail_middle(n + 10); }

FUNCTION long is_odd(long n);
FUNCTION long is_even(long n) { return n == 0 ? 1 : is_odd(n - 1); }
FUNCTION long is_odd(long n) { return n == 0 ? 0 : is_even(n - 1); }

FUNCTION __attribute__((cold)) void rarely(void) { probe("rarely with_cold_part main"); NO_TAIL_CALL; }
FUNCTION long with_cold_part(long n) {
  if (n == 7) { rarely(); sink = 3; }
  return sink + n;
}

FUNCTION void release(void *block) { free(block); }
FUNCTION size_t measure(const char *text) { return strlen(text); }

FUNCTION void thrower(int depth) {
  if (depth == 0) siglongjmp(escape, 1);
  if (depth > 0) thrower(depth - 1);
  NO_TAIL_CALL;
}
FUNCTION void catcher(int size) {
  if (!sigsetjmp(escape, 1)) {
    sink = (long)alloca(size);
    thrower(3);
  }
  probe("catcher main");
  NO_TAIL_CALL;
}

FUNCTION void on_user(int number) { probe("on_user raiser main"); NO_TAIL_CALL; }
FUNCTION void on_fault(int number) { probe("on_fault faulter survivor main"); siglongjmp(escape, 1); }
FUNCTION void on_timer(int number) { sink = -1; }
FUNCTION void raiser(void) { raise(SIGUSR1); probe("raiser main"); NO_TAIL_CALL; }
FUNCTION void faulter(volatile int *nowhere) { *nowhere = 1; }
FUNCTION void survivor(void) {
  if (!sigsetjmp(escape, 1)) faulter(NULL);
  probe("survivor main");
  NO_TAIL_CALL;
}
static void handle(int number, void (*handler)(int), int flags) {
  sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
}

FUNCTION long counted(long n) { return n + 1; }
FUNCTION long count_under_timer(void) {
  long total = 0;
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);
  while (total < 100000) total = counted(total);
  setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
  return total;
}

static ucontext_t home, away[2];
FUNCTION void yield(int self) { swapcontext(&away[self], &home); probe("yield coroutine"); NO_TAIL_CALL; }
FUNCTION void coroutine(int self) {
  probe("coroutine");
  yield(self);
  yield(self);
  NO_TAIL_CALL;
}
FUNCTION void resume(int which) { swapcontext(&home, &away[which]); probe("resume scheduler main"); NO_TAIL_CALL; }
FUNCTION void scheduler(void) {
  char inside_this_frame[32768];
  for (int i = 0; i < 2; i++) {
    getcontext(&away[i]);
    away[i].uc_stack = (stack_t){.ss_sp = i ? inside_this_frame : malloc(32768), .ss_size = 32768};
    away[i].uc_link = &home;
    makecontext(&away[i], (void (*)(void))coroutine, 1, i);
  }
  for (int turn = 0; turn < 6; turn++) resume(turn % 2);
  NO_TAIL_CALL;
}

// As libffi does, the inner one calls from within the room that the outer one made for arguments.
void foreign_outer(const char *expected);
__asm__(".text; .type foreign_outer, @function; .type foreign_inner, @function\n"
        "foreign_outer: sub $216, %rsp; call foreign_inner; add $216, %rsp; ret\n"
        ".size foreign_outer, . - foreign_outer\n"
        "foreign_inner: mov (%rsp), %rax; add $200, %rsp; mov %rax, (%rsp); call probe\n"
        "mov (%rsp), %rax; sub $192, %rsp; push %rax; ret\n"
        ".size foreign_inner, . - foreign_inner");

FUNCTION void *worker(void *unused) { probe("worker"); return NULL; }

FUNCTION long forker(void) {
  long child = fork();
  probe("forker main");
  return child;
}

FUNCTION void victim(size_t size) {
  char buffer[16];
  memset(buffer, 'A', size);
  probe("victim attacker main");
  sink = buffer[0];
}
FUNCTION void attacker(void) { victim(200); NO_TAIL_CALL; }

int main(int argc, char **argv) {
  char alternate[65536];
  if (argc > 1) {
    probe("main");
    return 0;
  }
  tail_start(11);
  is_even(1000);
  with_cold_part(7);
  release(malloc(123));
  measure("seven..");
  catcher(5000);
  handle(SIGUSR1, on_user, 0);
  raiser();
  sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, NULL);
  handle(SIGUSR1, on_user, SA_ONSTACK);
  raiser();
  handle(SIGSEGV, on_fault, SA_ONSTACK | SA_RESETHAND);
  survivor();
  handle(SIGALRM, on_timer, SA_RESTART);
  count_under_timer();
  scheduler();
  foreign_outer("foreign_inner foreign_outer main");
  pthread_t thread;
  pthread_create(&thread, NULL, worker, NULL);
  pthread_join(thread, NULL);
  if (forker() == 0) execl(argv[0], argv[0], "again", NULL);
  wait(NULL);
  probe("main");
  attacker();
  return 0;
}
