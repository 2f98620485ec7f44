// build:
// The x87 unit's last-instruction and last-operand pointers, as a SIGFPE handler and fnstenv see them.
#include "check.h"

static double zero;
static long double wide_zero;
static unsigned long seen_instruction, seen_operand, seen_opcode;

static void on_fpe(int sig, siginfo_t *info, void *context) {
    struct _libc_fpstate *x87 = ((ucontext_t *)context)->uc_mcontext.fpregs;
    seen_instruction = x87->rip;
    seen_operand = x87->rdp;
    seen_opcode = x87->fop;
    x87->cwd = 0x37f;
    x87->swd &= ~0x80ff;
}

// Unmasks every exception, and runs an instruction that raises one at the next fwait.
#define RAISE(setup, instruction, operand) ({ \
    unsigned short control = 0x340; \
    unsigned long at; \
    __asm__ volatile("fninit; fldcw %1; " setup "; lea 1f(%%rip), %0; 1: " instruction "; nop; fwait; fninit" \
                     : "=&r"(at) : "m"(control), operand : "memory"); \
    at; })
#define IN_MEMORY(x) "m"(x)
#define BY_POINTER(x) "b"(&x)

int main(void) {
    on_signal(SIGFPE, on_fpe, 0);

    unsigned long at = RAISE("fld1", "fdivl %2", IN_MEMORY(zero));
    expect("rip-relative load: instruction", seen_instruction == at, 1);
    expect("  operand", seen_operand == (unsigned long)&zero, 1);
    expect_hex("  opcode", seen_opcode, 0x435);

    at = RAISE("fld1", "fdivl (%2)", BY_POINTER(zero));
    expect("load by pointer: instruction", seen_instruction == at, 1);
    expect("  operand", seen_operand == (unsigned long)&zero, 1);
    expect_hex("  opcode", seen_opcode, 0x433);

    at = RAISE("fld1; fld1; fld1; fld1; fld1; fld1; fld1; fld1", "fldt (%2)", BY_POINTER(wide_zero));
    expect("ten-byte load: instruction", seen_instruction == at, 1);
    expect("  operand", seen_operand == (unsigned long)&wide_zero, 1);

    at = RAISE("", "fstpl %2", IN_MEMORY(zero));
    expect("store: instruction", seen_instruction == at, 1);
    expect("  operand", seen_operand == (unsigned long)&zero, 1);

    at = RAISE("fld1; fchs", "fsqrt", IN_MEMORY(zero));
    expect("no operand: instruction", seen_instruction == at, 1);
    expect_hex("  opcode", seen_opcode, 0x1fa);

    // With no exception pending, AMD's CPUs lose the pointers whenever the thread is switched out.
    unsigned environment[7] = {0};
    for (int tries = 0; tries < 100 && environment[3] == 0; tries++) {
        __asm__ volatile("lea 1f(%%rip), %0; 1: fldz; fnstenv %1; fninit" : "=&r"(at), "=m"(environment));
    }
    expect("fnstenv: instruction", environment[3] == (unsigned)at, 1);
    return failures;
}
