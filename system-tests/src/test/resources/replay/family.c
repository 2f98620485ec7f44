// build:
// Children, pipes and signals.
#define _GNU_SOURCE
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile int signals, sender;
static int ends[2];

static void count(int number, siginfo_t *information, void *context) {
  signals++;
  sender = number == SIGCHLD ? information->si_pid : sender;
}

static void feed(int number) { write(ends[1], "x", 1); }

static void soon(void) { setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 30000}, NULL); }

int main(int argc, char **argv) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  struct sigaction counting = {.sa_sigaction = count, .sa_flags = SA_SIGINFO};
  sigset_t child_signal, none, mask;
  sigemptyset(&none);
  sigemptyset(&child_signal);
  sigaddset(&child_signal, SIGCHLD);
  sigprocmask(SIG_BLOCK, &child_signal, NULL);
  sigaction(SIGCHLD, &counting, NULL);
  sigaction(SIGALRM, &counting, NULL);

  pipe(ends);
  pid_t child = fork();
  if (child == 0) {
    dup2(ends[1], 1);
    execl("/bin/date", "date", "+%N", NULL);
    _exit(127);
  }
  char text[32] = "";
  read(ends[0], text, sizeof text - 1);
#ifdef TRACED
  fprintf(stderr, "trace: child %d\n", child);
#endif
  sigsuspend(&none);
  sigprocmask(SIG_BLOCK, NULL, &mask);
  printf("child %d, sender %d, blocked %d, said %s", child, sender, sigismember(&mask, SIGCHLD), text);
  int status;
  waitpid(child, &status, 0);

  posix_spawn(&child, "/bin/sleep", NULL, NULL, (char *[]){"sleep", "100", NULL}, NULL);
  kill(child, SIGTERM);
  printf("waited for %d", wait(&status));
  printf(", status %d\n", status);

  soon();
  int interrupted = read(ends[0], text, 1) < 0 && errno == EINTR;
  soon();
  while (signals < 3) {}
  signal(SIGALRM, feed);
  soon();
  printf("interrupted %d, restarted %zd\n", interrupted, read(ends[0], text, 1));

  timer_t timer;
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCHLD, .sigev_value.sival_ptr = text};
  timer_create(CLOCK_MONOTONIC, &event, &timer);
  siginfo_t information;
  sigtimedwait(&child_signal, &information, &(struct timespec){0});
  timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL);
  sigwaitinfo(&child_signal, &information);
  printf("timer %d\n", information.si_value.sival_ptr == text);
  abort();
}
