// build: -O0
// Two threads take turns through pipes; then a child execs this program again.
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

int turns;
int pipes[2][2];
__thread long own;

static void take(long who) {
  turns++; // take
  own += who + 1;
}

// A system call with a name, so that a breakpoint can be on the instruction that blocks.
static void await(long who) {
  char token;
  long result = 0;
  __asm__ volatile(".globl blocking\nblocking: syscall"
                   : "+a"(result) : "D"(pipes[who][0]), "S"(&token), "d"(1) : "rcx", "r11", "memory");
}

static void *player(void *argument) {
  long who = (long)argument;
  for (int round = 0; round < 3; round++) {
    await(who); // await
    take(who);
    if (write(pipes[!who][1], "", 1) != 1) _exit(2);
  }
  return 0;
}

static int again(int argc) {
  return argc + 1; // again
}

int main(int argc, char **argv) {
  if (argc > 1) return again(argc);
  pthread_t threads[2];
  if (pipe(pipes[0]) || pipe(pipes[1])) return 2;
  for (long who = 0; who < 2; who++) pthread_create(&threads[who], 0, player, (void *)who);
  if (write(pipes[0][1], "", 1) != 1) return 2;
  for (int who = 0; who < 2; who++) pthread_join(threads[who], 0);
  if (fork() == 0) // joined
    execl(argv[0], argv[0], "child", (char *)0);
  wait(0);
  execl(argv[0], argv[0], "parent", "too", (char *)0);
}
