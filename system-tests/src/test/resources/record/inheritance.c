// build:
// Prints what a program inherits. Run with "with" and a command, it gives that command odd things.
#define _GNU_SOURCE
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static void print_bytes(const char *what, const char *text) {
    printf("%s ", what);
    while (*text) printf("%02x", (unsigned char)*text++);
    puts("");
}

static int start(int count, char **command) {
    char *arguments[count + 4];
    char *environment[] = {"odd-name=\xff\xfe", "no equals sign", "TWICE=1", "TWICE=2", "COPAL_NO_BUILD=1",
                           "JAVA_TOOL_OPTIONS=-Xnonsense", NULL};
    memcpy(arguments, command, count * sizeof *command);
    memcpy(arguments + count, (char *[]){"\x80\n*", "", "--help", NULL}, 4 * sizeof *command);
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR1);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    signal(SIGHUP, SIG_IGN);
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = 333;
    setrlimit(RLIMIT_NOFILE, &files);
    dup2(1, 7);
    close(0);
    return execve(arguments[0], arguments, environment);
}

int main(int argc, char **argv) {
    if (argc > 2 && !strcmp(argv[1], "with")) return start(argc - 2, argv + 2);
    for (int i = 1; i < argc; i++) print_bytes("argument", argv[i]);
    for (char **variable = environ; *variable; variable++) print_bytes("variable", *variable);
    for (int fd = 0; fd < 300; fd++) if (fcntl(fd, F_GETFD) >= 0) printf("descriptor %d\n", fd);
    for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
        struct rlimit limit;
        getrlimit(resource, &limit);
        printf("limit %d: %ld %ld\n", resource, (long)limit.rlim_cur, (long)limit.rlim_max);
    }
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    printf("cpus %d %ld\n", CPU_COUNT(&cpus), sysconf(_SC_NPROCESSORS_ONLN));
    char line[256];
    for (FILE *status = fopen("/proc/self/status", "r"); fgets(line, sizeof line, status);)
        if (!strncmp(line, "SigBlk", 6) || !strncmp(line, "SigIgn", 6)) fputs(line, stdout);
    return 0;
}
