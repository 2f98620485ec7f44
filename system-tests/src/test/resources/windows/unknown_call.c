// build:
// Waits in a system call that copal does not know, from before opens() until after it.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define UNKNOWN 1000

__attribute__((noipa)) void opens(void) {}

static void on_signal(int signal) {}

static int parent_sleeps(void) {
  char path[64], state = 0;
  snprintf(path, sizeof path, "/proc/%d/stat", getppid());
  FILE *file = fopen(path, "r");
  if (fscanf(file, "%*d %*s %c", &state) != 1) _exit(1);
  fclose(file);
  return state == 'S';
}

int main(void) {
  // The call waits for a listener that never answers.
  struct sock_filter filter[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ, UNKNOWN, 0, 1),
      BPF_STMT(BPF_RET, SECCOMP_RET_USER_NOTIF),
      BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
  };
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, 0);
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  int listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                         &(struct sock_fprog){4, filter});
  if (listener < 0) return 1;
  if (fork() == 0) {
    while (!parent_sleeps()) usleep(1000);
    opens();
    while (!parent_sleeps()) usleep(1000);
    kill(getppid(), SIGUSR1);
    _exit(0);
  }
  syscall(UNKNOWN);
  _exit(0);
}
