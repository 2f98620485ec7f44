// build: -static
// Leaves a stopped child, and one that ignores SIGTERM and forks without end. Then it waits.
// With an argument it has no children, and outlasts SIGTERM itself.
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static void on_term(int number) { (void)!write(1, "held out\n", 9); }

int main(int argc, char **argv) {
  signal(SIGINT, SIG_DFL);
  if (argc > 1) {
    signal(SIGTERM, on_term);
  } else {
    int stopped = fork();
    if (stopped == 0) raise(SIGSTOP), _exit(0);
    waitpid(stopped, NULL, WUNTRACED);
    signal(SIGTERM, SIG_IGN);
    if (fork() == 0)
      for (;;) {
        if (fork() == 0) _exit(0);
        wait(NULL);
        usleep(20000);
      }
    signal(SIGTERM, SIG_DFL);
  }
  puts("ready");
  fflush(stdout);
  for (;;) pause();
}
