// build: -static -nostdlib -fno-stack-protector -fdebug-prefix-map=$PWD=.
// What the traces beside this file recorded. With an argument, it shuffles 300 times and not 3.
#include <asm/unistd.h>

enum { PAGE = 4096, READ_WRITE = 3, SHARED = 0x21, PRIVATE = 0x22, USR1 = 10, CHLD = 17 };

struct deck { unsigned char cards[64]; } deck, saved;
volatile long signals_seen;
long *total;

static long sys(long number, long a, long b, long c, long d, long e) {
  register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = 0;
  __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                   : "rcx", "r11", "memory");
  return number;
}

void restorer(void);
__asm__("restorer: mov $15, %eax; syscall\n"
        ".globl _start; _start: mov (%rsp), %rdi; call main");

void on_signal(int number) { signals_seen += number; }

__attribute__((noinline)) void shuffle(unsigned long seed) {
  for (int i = 63; i > 0; i--) {
    seed = seed * 6364136223846793005 + 1442695040888963407;
    int other = (seed >> 33) % (i + 1);
    unsigned char card = deck.cards[i];
    deck.cards[i] = deck.cards[other];
    deck.cards[other] = card;
  }
  saved = deck;
}

__attribute__((noinline)) void tally(void) {
  char *to = (char *)sys(__NR_mmap, 0, PAGE, READ_WRITE, PRIVATE, -1), *copy = to;
  const void *from = &saved;
  long count = sizeof saved;
  __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
  copy = (char *)sys(__NR_mremap, (long)copy, PAGE, 4 * PAGE, 1, 0);
  sys(__NR_mprotect, (long)copy, PAGE, 1, 0, 0);
  for (int i = 0; i < 64; i++) *total += copy[i];
  sys(__NR_madvise, (long)copy, PAGE, 4, 0, 0);
  sys(__NR_munmap, (long)copy, 4 * PAGE, 0, 0, 0);
}

int main(int argc) {
  long action[] = {(long)on_signal, 0x04000000, (long)restorer, 0};
  sys(__NR_rt_sigaction, USR1, (long)action, 0, 8, 0);
  total = (long *)sys(__NR_mmap, 0, PAGE, READ_WRITE, SHARED, -1);
  *total = 1;
  for (int i = 0; i < 64; i++) deck.cards[i] = i;
  for (int round = argc > 1 ? 300 : 3; round > 0; round--) shuffle(round);
  if (sys(__NR_clone, CHLD, 0, 0, 0, 0) == 0) {
    tally();
    sys(__NR_exit_group, 3, 0, 0, 0, 0);
  }
  int status;
  sys(__NR_wait4, -1, (long)&status, 0, 0, 0);
  sys(__NR_kill, sys(__NR_getpid, 0, 0, 0, 0, 0), USR1, 0, 0, 0);
  if (*total == 1 + 63 * 64 / 2) sys(__NR_write, 1, (long)"all there\n", 10, 0, 0);
  return sys(__NR_exit_group, signals_seen + (status >> 8), 0, 0, 0, 0);
}
