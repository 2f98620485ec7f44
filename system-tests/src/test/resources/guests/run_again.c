// build:
// A program runs several times, and so may get the translations of its last run. Its code is the same
// at first, but is then changed, taken away, or replaced by another file's.
#include "check.h"
#include <fcntl.h>

#define PLACE ((void *)0x20000000)

static int code_file(int value) {
    unsigned char code[PAGE] = {0};
    int fd = memfd_create("code", 0);
    emit_return(code, value);
    NEED(fd >= 0 && write(fd, code, PAGE) == PAGE);
    return fd;
}

static int child(const char *how, int fd) {
    if (!strcmp(how, "mapped")) {
        NEED(mmap(PLACE, PAGE, RX, MAP_PRIVATE | MAP_FIXED, fd, 0) == PLACE);
    } else if (!strcmp(how, "unexecutable")) {
        NEED(mmap(PLACE, PAGE, PROT_READ, MAP_PRIVATE | MAP_FIXED, fd, 0) == PLACE);
    } else if (!strcmp(how, "patched")) {
        NEED(mmap(PLACE, PAGE, RW, MAP_PRIVATE | MAP_FIXED, fd, 0) == PLACE);
        emit_return(PLACE, 9);
        NEED(mprotect(PLACE, PAGE, RX) == 0);
    }
    return 1 + run_code(PLACE);
}

static int run(const char *how, int fd) {
    char number[16];
    sprintf(number, "%d", fd);
    pid_t pid = fork();
    if (pid == 0) _exit(execl("/proc/self/exe", "again", how, number, NULL));
    return child_result(pid);
}

int main(int argc, char **argv) {
    if (argc == 3) return child(argv[1], atoi(argv[2]));
    int first = code_file(10), second = code_file(20);
    unsigned char changed[6];
    expect("first", run("mapped", first), 11);
    expect("again", run("mapped", first), 11);
    expect("not mapped", run("nothing", first), -SIGSEGV);
    expect("back", run("mapped", first), 11);
    expect("not executable", run("unexecutable", first), -SIGSEGV);
    expect("back", run("mapped", first), 11);
    expect("a private change", run("patched", first), 10);
    expect("without it", run("mapped", first), 11);
    expect("another file", run("mapped", second), 21);
    emit_return(changed, 30);
    NEED(pwrite(second, changed, sizeof changed, 0) == sizeof changed);
    expect("rewritten", run("mapped", second), 31);
    return failures;
}
