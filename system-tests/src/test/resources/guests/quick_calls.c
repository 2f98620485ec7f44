// build:
// Calls that are repeated often enough to be made with no stop must behave as any other: when they
// fail, raise a signal, meet a mapping, or find that their descriptor has become something else.
#include "check.h"
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum { OFTEN = 300 };
static volatile long writes_done, signalled_at = -1, traps, alarms;

static void note_write(int sig, siginfo_t *info, void *context) { signalled_at = writes_done; }
static void note_trap(int sig, siginfo_t *info, void *context) { traps++; }
static void note_alarm(int sig, siginfo_t *info, void *context) { alarms++; }

static int scratch_file(void) {
    char name[] = "/tmp/quick_calls_XXXXXX";
    int fd = mkstemp(name);
    NEED(fd >= 0 && unlink(name) == 0);
    return fd;
}

static long ask_often(void) {
    long right = 0;
    for (int i = 0; i < OFTEN; i++) right += syscall(SYS_getpid) > 0;
    return right;
}

// The kernel keeps all flags and registers but rax, rcx and r11, which get what the CPU gives them.
static long keeps_registers(int fd) {
    char byte;
    long result = SYS_read, rcx, flags, next, before, after;
    register long r11 __asm__("r11");
    long rdi = fd, rsi = (long)&byte, rdx = 1;
    __asm__ volatile("lea -128(%%rsp), %%rsp; stc; std; pushf; pop %[before]; syscall\n"
                     "1: pushf; pop %[after]; cld; lea 1b(%%rip), %[next]; lea 128(%%rsp), %%rsp"
                     : "+a"(result), "=&c"(rcx), "=&r"(r11), "+D"(rdi), "+S"(rsi), "+d"(rdx),
                       [before] "=&r"(before), [after] "=&r"(after), [next] "=&r"(next)
                     :
                     : "memory", "cc");
    flags = r11;
    return result == 1 && rcx == next && flags == before && after == before && rdi == fd &&
           rsi == (long)&byte && rdx == 1;
}

static void files(void) {
    int fd = scratch_file();
    long sum = 0, sizes = 0;
    for (long i = 0; i < OFTEN; i++) NEED(write(fd, &i, sizeof i) == sizeof i);
    for (long i = 0, got; i < OFTEN; i++) {
        struct stat status;
        NEED(pread(fd, &got, sizeof got, i * sizeof got) == sizeof got && syscall(SYS_fstat, fd, &status) == 0);
        sum += got;
        sizes += status.st_size;
    }
    expect("read back", sum, OFTEN * (OFTEN - 1) / 2);
    expect("sizes", sizes, OFTEN * OFTEN * sizeof sum);
    expect("into no memory", pread(fd, (void *)8, 8, 0) < 0 ? errno : 0, EFAULT);

    volatile long *view = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, 0);
    NEED(view != MAP_FAILED && lseek(fd, 0, SEEK_SET) == 0);
    sum = 0;
    for (long i = 0, value = 7; i < OFTEN; i++) {
        NEED(write(fd, &value, sizeof value) == sizeof value);
        sum += view[i];
    }
    expect("through a mapping", sum, 7 * OFTEN);
}

static void too_large(void) {
    int fd = scratch_file();
    struct rlimit limit, small = {OFTEN, RLIM_INFINITY};
    on_signal(SIGXFSZ, note_write, 0);
    NEED(getrlimit(RLIMIT_FSIZE, &limit) == 0);
    small.rlim_max = limit.rlim_max;
    NEED(setrlimit(RLIMIT_FSIZE, &small) == 0);
    for (writes_done = 0; write(fd, "x", 1) == 1;) writes_done++;
    long seen = signalled_at;
    NEED(setrlimit(RLIMIT_FSIZE, &limit) == 0);
    expect("the signal comes before the call returns", seen, OFTEN);
}

static void *feed(void *fd) {
    usleep(20000);
    return (void *)write((long)fd, "y", 1);
}

static void replaced_descriptor(void) {
    int zero = open("/dev/zero", O_RDONLY), channel[2];
    long kept = 0;
    char byte = 0;
    for (int i = 0; i < OFTEN; i++) kept += keeps_registers(zero);
    expect("registers kept", kept, OFTEN);
    NEED(pipe(channel) == 0 && dup2(channel[0], zero) == zero);
    pthread_t feeder = start_thread(feed, (void *)(long)channel[1]);
    expect("now it waits for another thread", read(zero, &byte, 1) == 1 ? byte : 0, 'y');
    join_thread(feeder);
}

static void sockets(void) {
    int ends[2];
    long sum = 0, empty = 0;
    NEED(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
    for (long i = 0; i < OFTEN; i++) {
        long got[4] = {0};
        NEED(send(ends[0], &i, sizeof i, 0) == sizeof i && recv(ends[1], got, sizeof got, 0) == sizeof i);
        sum += got[0];
        empty += i % 10 == 0 && recv(ends[1], got, sizeof got, 0) < 0 && errno == EAGAIN;
    }
    expect("received", sum, OFTEN * (OFTEN - 1) / 2);
    expect("found empty", empty, OFTEN / 10);
    NEED(fcntl(ends[1], F_SETFL, 0) == 0);
    pthread_t feeder = start_thread(feed, (void *)(long)ends[0]);
    char byte = 0;
    expect("now it blocks", recv(ends[1], &byte, 1, 0) == 1 ? byte : 0, 'y');
    join_thread(feeder);
}

static void signals(void) {
    struct sigaction now;
    on_signal(SIGTRAP, note_trap, 0);
    ask_often();
    mask_signal(SIG_BLOCK, SIGTRAP);
    expect("asked with SIGTRAP blocked", ask_often(), OFTEN);
    expect("still blocked", is_blocked(SIGTRAP), 1);
    mask_signal(SIG_UNBLOCK, SIGTRAP);
    ask_often();
    __asm__ volatile("int3");
    expect("traps", traps, 1);
    signal(SIGTRAP, SIG_IGN);
    ask_often();
    expect("still ignored", sigaction(SIGTRAP, NULL, &now) == 0 && now.sa_handler == SIG_IGN, 1);
    signal(SIGTRAP, SIG_DFL);
    on_signal(SIGALRM, note_alarm, 0);
    for (int round = 1; round <= 20; round++) {
        for (alarm_in(2000); alarms < round;) syscall(SYS_getpid);
    }
    expect("alarms", alarms, 20);
}

int main(void) {
    files();
    too_large();
    replaced_descriptor();
    sockets();
    signals();
    return failures;
}
