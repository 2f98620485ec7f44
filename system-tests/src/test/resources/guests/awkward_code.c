// build:
// Generated code turns alignment checking on, as a JVM's CPU probe does. A return to a smashed
// address faults at the return, and a timer breaks into a long repeated copy without spoiling it.
#include "check.h"
#include <setjmp.h>
#include <ucontext.h>

extern void return_to(long address);
extern char return_site[];
__asm__(".pushsection .text\nreturn_to: push %rdi\nreturn_site: ret\n.popsection");

static sigjmp_buf escape;
static volatile long fault_rip, fault_top, ticks;

static void faulted(int sig, siginfo_t *info, void *context) {
    fault_rip = ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    fault_top = *(long *)((ucontext_t *)context)->uc_mcontext.gregs[REG_RSP];
    siglongjmp(escape, 1);
}

static void ticked(int sig) { ticks++; }

int main(void) {
    // pushf; pushf; orl $0x40000, (%rsp); popf; pushf; pop %rax; popf; ret
    static const char probe[] = "\x9c\x9c\x81\x0c\x24\0\0\4\0\x9d\x9c\x58\x9d\xc3";
    char *code = map_pages(1, RW | PROT_EXEC, MAP_PRIVATE) + 3;
    memcpy(code, probe, sizeof probe);
    expect("alignment checking was on", ((long (*)(void))code)() >> 18 & 1, 1);

    struct sigaction action = {.sa_sigaction = faulted, .sa_flags = SA_SIGINFO};
    NEED(sigaction(SIGSEGV, &action, NULL) == 0);
    if (!sigsetjmp(escape, 1)) return_to(0x4141414141414141);
    expect("fault minus the return", fault_rip - (long)return_site, 0);
    expect("address still on the stack", fault_top, 0x4141414141414141);

    const long size = 2048 * PAGE;
    char *from = memset(map_pages(2048, RW, MAP_PRIVATE), 9, size), *to = map_pages(2048, RW, MAP_PRIVATE);
    signal(SIGALRM, ticked);
    NEED(setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 500}}, NULL) == 0);
    do {
        char *source = from + 1, *destination = to;
        long count = size - 1;
        __asm__ volatile("rep movsb" : "+S"(source), "+D"(destination), "+c"(count) : : "memory");
    } while (ticks < 3);
    signal(SIGALRM, SIG_IGN);
    expect("last byte copied, and the one after", to[size - 2] * 10 + to[size - 1], 90);
    return failures != 0;
}
