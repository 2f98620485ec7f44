// build: -mno-red-zone
// A program that single-steps itself. It prints where each trap came, which must be as natively.
#include "check.h"

#define TRAP_FLAG 0x100

extern char walk[];
long walk_through(char *buffer);
ASM("walk: walk_through:\n"
    "  pushf; orl $0x100, (%rsp); popf\n"
    "  mov $3, %ecx\n"
    "1: dec %ecx; jnz 1b\n"
    "  call 2f; lea 2f(%rip), %rax; call *%rax\n"
    "  mov $3, %ecx; mov $7, %al; rep stosb\n"
    "  mov $110, %eax; syscall; mov %r11, %r8\n"
    "  pushf; pop %r9\n"
    "  fld1; fstp %st\n"
    "  int3; nop\n"
    "  ud2\n"
    "  pushf; popf\n"
    "  pushf; andl $~0x100, (%rsp); popf\n"
    "  mov %r8, %rax; and %r9, %rax; and $0x100, %eax; ret\n"
    "2: ret");

static struct { int sig, code, flag, at_address; long offset, rcx; } traps[100];
static int count;
static volatile long steps;

static void note(int sig, siginfo_t *info, void *context) {
    greg_t *regs = REGS(context);
    traps[count].sig = sig;
    traps[count].code = info->si_code;
    traps[count].flag = (regs[REG_EFL] & TRAP_FLAG) != 0;
    traps[count].at_address = info->si_addr == (void *)regs[REG_RIP];
    traps[count].rcx = regs[REG_RCX] < 4 ? regs[REG_RCX] : -1;
    traps[count++].offset = regs[REG_RIP] - (long)walk;
    if (sig == SIGILL) regs[REG_RIP] += 2;
}

// Starts stepping from a signal's context, and stops after 300 steps.
static void step(int sig, siginfo_t *info, void *context) {
    if (sig == SIGUSR1) REGS(context)[REG_EFL] |= TRAP_FLAG;
    else if (++steps == 300) REGS(context)[REG_EFL] &= ~TRAP_FLAG;
}

int main(void) {
    char buffer[4] = {0};
    on_signal(SIGTRAP, note, 0);
    on_signal(SIGILL, note, 0);
    for (int round = 0; round < 2; round++) {
        count = 0;
        expect_hex("the flag as syscall and pushf saw it", walk_through(buffer), TRAP_FLAG);
        for (int i = 0; i < count; i++) {
            printf("signal %d code %d at +%ld flag %d address %d rcx %ld\n", traps[i].sig, traps[i].code,
                   traps[i].offset, traps[i].flag, traps[i].at_address, traps[i].rcx);
        }
    }
    expect("bytes stored", count_bytes(buffer, sizeof buffer, 7), 3);

    on_signal(SIGTRAP, step, 0);
    on_signal(SIGUSR1, step, 0);
    raise(SIGUSR1);
    char text[64];
    snprintf(text, sizeof text, "%s %d", "stepped through libc", 42);
    expect_text("text", text, "stepped through libc 42");
    expect("steps", steps, 300);
    return failures;
}
