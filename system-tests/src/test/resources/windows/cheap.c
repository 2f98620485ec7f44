// build: -O1
// Calls one of some tiny functions, with 1, 2, 3 and so on, under a hail of signals. Takes the
// function, the number of calls and the number of threads. Exits with 0 if every result was right.
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

// Each is packed against the next, and returns its argument plus one.
asm(".macro function name\n .globl \\name\n .type \\name, @function\n \\name: .cfi_startproc\n .endm\n"
    ".macro end name\n .cfi_endproc\n .size \\name, . - \\name\n .endm\n"
    ".text\n"
    "function tiny\n lea 1(%rdi), %eax\n ret\n end tiny\n"
    "function calling\n call tiny\n ret\n end calling\n"
    // Its first instruction is the head of a loop, which runs three times.
    "function looping\n 1: dec %esi\n lea 1(%rdi), %eax\n nop\n jnz 1b\n ret\n end looping\n"
    // A jump lands in its second byte, and the bytes after that lead to no free address.
    "function cramped\n clc\n 1: .byte 0x0f, 0x1f, 0x40, 0x7f\n dec %esi\n jnz 1b\n"
    " lea 1(%rdi), %eax\n ret\n end cramped\n");
typedef int function(int, int);
function tiny, calling, looping, cramped;

static function *chosen;
static int calls;
volatile int made[8][32];

static void *work(void *count) {
  for (int n = 1; n <= calls; n++) {
    if (chosen(n, 3) != n + 1) exit(1);
    *(volatile int *)count = n;
  }
  return 0;
}

static void on_alarm(int signal) {}

int main(int argc, char **argv) {
  function *all[] = {tiny, calling, looping, cramped};
  const char *names[] = {"tiny", "calling", "looping", "cramped"};
  for (int i = 0; i < 4; i++) chosen = strcmp(names[i], argv[1]) ? chosen : all[i];
  calls = atoi(argv[2]);
  signal(SIGALRM, on_alarm);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, 0);
  pthread_t threads[8];
  for (int i = 1; i < atoi(argv[3]); i++) pthread_create(&threads[i], 0, work, (void *)made[i]);
  work((void *)made[0]);
  for (int i = 1; i < atoi(argv[3]); i++) pthread_join(threads[i], 0);
}
