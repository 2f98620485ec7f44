// build: -w
// Correct code of the kinds that checkers are known to stumble over. Nothing here may be reported.
#define _GNU_SOURCE
#include <alloca.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <ucontext.h>
#include <wchar.h>

#include "cases.h"

static void *volatile kept;

CASE(strings_of_every_length) {
  for (int length = 0; length < 80; length++) {
    char *text = malloc(length + 1), *copy = malloc(2 * length + 1), padded[200];
    memset(text, 'a', length);
    text[length] = 0;
    strcat(strcpy(copy, text), text);
    strncpy(padded, text, length + 3);
    number(strlen(copy) + strcmp(text, copy) + strcasecmp(padded, text) + memcmp(text, copy, length));
    number(strspn(text, "ab") + strcspn(text, "xy") + strnlen(text, 300) + snprintf(padded, sizeof padded, "%s", copy));
    use(strchr(text, 'z')), use(strrchr(text, 'a')), use(memchr(text, 'z', length)), use(strstr(copy, "ab"));
    free(text), free(copy);
  }
}

CASE(pointers_moved_with_their_block) {
  char *block = calloc(1, 16), *inside = block + 8;
  kept = malloc(16);
  uintptr_t old = (uintptr_t)block;
  block = realloc(block, 4096);
  inside = (char *)((uintptr_t)inside + ((uintptr_t)block - old));
  *inside = 1;
  memset(block, 0, malloc_usable_size(block));
  free(block);
}

CASE(hidden_pointers) {
  long *one = calloc(1, 32), *other = calloc(1, 32);
  int32_t offset = number((char *)other - (char *)one);
  *(long *)((char *)one + offset) = 1;
  *(long *)(number((uintptr_t)one ^ (uintptr_t)other) ^ (uintptr_t)one) = 2;
  free(other);
  kept = (char *)one + 33;
  static struct __attribute__((packed)) { char mark; void *pointer; } packed;
  packed.pointer = malloc(8);
  use(&packed);
}

CASE(bit_fields_and_padding) {
  struct flags { unsigned low : 3, skipped : 12; int high : 16; unsigned top : 1; char letter; long wide; } *flags = malloc(sizeof *flags), copy;
  flags->low = number(5), flags->high = number(-2), flags->letter = 'x';
  use(flags);
  copy = *flags;
  use(&copy);
  if (copy.low != 5 || copy.high != -2 || copy.letter != 'x') abort();
  free(flags);
}

CASE(structures_with_parts_that_the_kernel_ignores) {
  struct sigaction action, old;
  action.sa_handler = SIG_IGN, action.sa_flags = 0;
  sigemptyset(&action.sa_mask);
  sigaction(SIGUSR1, &action, &old);
  sigaction(SIGUSR1, &old, NULL);
  struct pollfd entries[2];
  entries[0].fd = -1, entries[1].fd = 1, entries[1].events = POLLOUT;
  poll(entries, 2, 0);
  struct epoll_event event;
  event.events = EPOLLOUT, event.data.fd = 1;
  epoll_ctl(epoll_create1(0), EPOLL_CTL_ADD, 1, &event);
  stack_t none;
  none.ss_flags = SS_DISABLE;
  sigaltstack(&none, NULL);
}

CASE(zero_bytes_after_an_array) {
  struct { char done; int count; } state;
  char text[32], more[32];
  use(&state), use(text), use(more);
  state.done = 0, use(text);
  more[0] = 0, use(text);
  text[0] = 0, use(more);
  use(&state);
}

static int before[4], letters[26], after[4];

CASE(ends_and_offsets_of_arrays) {
  int one[8] = {0}, other[8] = {0};
  use(one), use(other), use(before), use(after);
  for (int *at = one + 8; at != one;) number(*--at);
  for (int *at = before + 4; at != before;) number(*--at);
  for (long i = 8; i < number(16); i++) one[i - 8] += other[i - 8];
  for (long letter = 'a'; letter <= number('z'); letter++) letters[letter - 'a']++;
  use(one), use(letters);
}

OPAQUE static long sum(int count, ...) {
  va_list numbers;
  long total = 0, *spare = alloca(count * sizeof *spare);
  va_start(numbers, count);
  for (int i = 0; i < count; i++) total += spare[i] = va_arg(numbers, long);
  use(spare);
  return total;
}

static sigjmp_buf back;
static ucontext_t outer, inner;
static void leave(int signal) { siglongjmp(back, 1); }
static void stay(int signal) { kept = NULL; }
static void coroutine(void) {
  long local = 1;
  kept = &local;
  swapcontext(&inner, &outer);
}

CASE(unusual_control_flow) {
  if (sum(9, 1L, 2L, 3L, 4L, 5L, 6L, 7L, 8L, 9L) != 45) abort();
  signal(SIGUSR1, leave), signal(SIGUSR2, stay);
  if (!sigsetjmp(back, 1)) raise(SIGUSR1);
  raise(SIGUSR2);
  getcontext(&inner);
  inner.uc_stack = (stack_t){.ss_sp = malloc(65536), .ss_size = 65536};
  makecontext(&inner, coroutine, 0);
  swapcontext(&outer, &inner);
  if (*(long *)kept != 1) abort();
  free(inner.uc_stack.ss_sp);
}

enum { SLOTS = 4, ITEMS = 40 };
static struct { long slots[SLOTS]; _Atomic long head, tail; } ring;
static long message, by_pipe, counted, by_flag;
static int ready, ends[2];
static volatile int flag;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
#define PUBLISH(x) __atomic_store_n(&x, 1, __ATOMIC_RELEASE)

static void *produce(void *unused) {
  for (long i = 0; i < ITEMS; i++) {
    while (i - ring.tail == SLOTS) sched_yield();
    ring.slots[i % SLOTS] = i;
    atomic_store_explicit(&ring.head, i + 1, memory_order_release);
  }
  message = 7;
  PUBLISH(ready);
  by_flag = 1;
  STAY;
  flag = 1;
  by_pipe = 1;
  write(ends[1], "", 1);
  pthread_mutex_lock(&lock);
  counted++;
  pthread_cond_signal(&changed);
  pthread_mutex_unlock(&lock);
  return calloc(1, 8);
}

CASE(threads_that_synchronise) {
  pthread_t producer;
  char byte;
  pipe(ends);
  pthread_create(&producer, NULL, produce, NULL);
  for (long i = 0; i < ITEMS; i++) {
    while (ring.head == i) sched_yield();
    number(ring.slots[i % SLOTS]);
    atomic_store_explicit(&ring.tail, i + 1, memory_order_release);
  }
  while (!__atomic_load_n(&ready, __ATOMIC_ACQUIRE)) sched_yield();
  number(message);
  while (!flag) sched_yield();
  STAY;
  number(by_flag);
  read(ends[0], &byte, 1);
  number(by_pipe);
  pthread_mutex_lock(&lock);
  while (!counted) pthread_cond_wait(&changed, &lock);
  pthread_mutex_unlock(&lock);
  long *result;
  pthread_join(producer, (void **)&result);
  ++*result;
  free(result);
}
