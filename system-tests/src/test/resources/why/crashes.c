// build: -fstack-protector-strong -w -D_GNU_SOURCE
// Crashes in many ways, each in a child of its own, and prints each way's name and pid. The line
// that is to blame is marked with the name.
#include <assert.h>
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <pthread.h>
#include <unistd.h>

#define APART __attribute__((noipa)) static

struct node {
  struct node *next;
  long value;
  void (*callback)(void);
};

static struct node *head;
static int *never_set;
static volatile long sink;
static const char *volatile long_text = "a name that is far too long for where it goes, by a lot";

APART void *keep(void *pointer) { return pointer; }
APART long number(long value) { return value; }
APART void nothing(void) {}

APART struct node *find(long value) { return NULL; }  // null_pointer in_thread handled

APART void null_pointer(void) {
  head = find(1);
  nothing();
  sink = head->value;
}

APART void null_from_libc(void) {
  char *home = getenv("NO_SUCH_VARIABLE");  // null_from_libc
  sink = strlen(home);
}

APART void null_element(void) {
  keep(&never_set);
  never_set[number(3)] = 1;  // null_element
}

APART void wild_index(void) {
  long *table = keep(malloc(80));
  long index = number(1 << 20) * number(1 << 20);  // wild_index
  nothing();
  sink = table[index];
}

APART void overwritten_pointer(void) {
  struct { char name[16]; long *count; char rest[64]; } *user = keep(malloc(88));
  user->count = keep(malloc(8));
  strcpy(keep(user->name), long_text);  // overwritten_pointer
  sink = *user->count;
}

APART void overrun_neighbour(void) {
  char *name = keep(malloc(24));
  struct node *node = keep(malloc(100));
  node->next = node;
  strcpy(name, long_text);  // overrun_neighbour
  sink = node->next->value;
}

APART void use_after_free(void) {
  struct node *node = keep(calloc(1, sizeof *node));
  node->next = node;
  free(keep(node));  // use_after_free
  sink = node->next->value;
}

APART void reused_block(void) {
  head = keep(calloc(1, sizeof *head));
  head->callback = nothing;
  free(head);  // reused_block
  memset(keep(malloc(sizeof *head)), 'x', number(sizeof *head));
  nothing();
  head->callback();
  nothing();
}

APART void unmapped_block(void) {
  long *large = keep(malloc(1 << 22));
  free(keep(large));  // unmapped_block
  sink = large[1000];
}

APART void unset_field(void) {
  struct node *node = keep(malloc(4000));  // unset_field
  node[100].callback();
  nothing();
}

__attribute__((no_stack_protector)) APART void smashed_return(void) {
  char name[16];
  strcpy(keep(name), long_text);  // smashed_return
  nothing();
}

APART void smashed_canary(void) {
  char name[16], *to = keep(name);
  for (int i = 0; i < number(30); i++) to[i] = 'A';  // smashed_canary
}

APART long descend(long depth) {
  volatile char room[200];
  long below = descend(depth + 1);  // recursion
  return below + room[0];
}

APART void *start_descent(void *unused) { return (void *)descend(0); }

APART void in_small_thread(void *(*start)(void *)) {
  pthread_t thread;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 1 << 16);
  pthread_create(&thread, &attributes, start, NULL);
  pthread_join(thread, NULL);
}

APART void recursion(void) { in_small_thread(start_descent); }
APART void in_thread(void) { in_small_thread((void *(*)(void *))null_pointer); }

APART void give_up(int signal) { _exit(3); }

APART void handled(void) {
  signal(SIGSEGV, give_up);
  null_pointer();
}

APART void division(void) {
  long count = number(5) - number(5);  // division
  nothing();
  sink = number(100) / count;
}

APART void bad_function(void) {
  head = keep(malloc(sizeof *head));
  head->callback = (void (*)(void))0x12345678;  // bad_function
  nothing();
  head->callback();
  nothing();
}

APART void read_only(void) {
  char *text = keep("constant");
  text[0] = 'C';  // read_only
}

static long balance = 10;

APART void withdraw(long amount) {
  balance -= amount;  // assertion
}

APART void assertion(void) {
  withdraw(25);
  assert(balance >= 0);
}

APART void double_free(void) {
  void *block = keep(malloc(40));
  free(keep(block));
  free(block);  // double_free
  nothing();
}

APART void invalid_free(void) {
  char *text = keep(calloc(1, 64));
  text = keep(text + 16);  // invalid_free
  free(text);
  nothing();
}

APART void corrupted_chunk(void) {
  char *first = keep(malloc(2000)), *second = keep(malloc(2000));
  memset(first, 'x', number(2016));  // corrupted_chunk
  free(second);
  nothing();
}

APART void one_too_far(void) {
  long *first = keep(malloc(24)), *second = keep(malloc(2000));
  first[number(3)] = -1;  // one_too_far
  free(second);
  nothing();
}

APART void one_too_low(void) {
  long *first = keep(malloc(24)), *second = keep(malloc(2000));
  second[number(-1)] = -1;  // one_too_low
  free(second);
  nothing();
}

APART void into_freed_neighbour(void) {
  long *first = keep(malloc(200)), *second = keep(malloc(200));
  free(keep(malloc(200)));
  free(keep(second));
  first[number(26)] += 1;  // into_freed_neighbour
  keep(malloc(200));
  keep(malloc(200));
}

APART void write_after_free(void) {
  long *first = keep(malloc(200)), *second = keep(malloc(200));
  free(first);
  free(keep(second));
  *second += 1;  // write_after_free
  keep(malloc(200));
  keep(malloc(200));
}

APART void plain_abort(void) {
  if (number(1)) abort();  // plain_abort
}

APART void killed(void) {
  kill(getpid(), SIGTERM);  // killed
  nothing();
}

APART void unloaded(void) {
  void *library = dlopen("libanl.so.1", RTLD_NOW);
  void (*function)(void) = dlvsym(library, "__libanl_version_placeholder", "GLIBC_2.2.5");
  dlclose(library);  // unloaded
  function();
  nothing();
}

APART void unmapped(void) {
  long *table = mmap(NULL, 8192, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  munmap(table, 8192);  // unmapped
  sink = table[number(600)];
}

APART void ignore(int signal) {}

APART void timed_out(void) {
  signal(SIGALRM, ignore);
  raise(SIGALRM);
  signal(SIGALRM, SIG_DFL);
  ualarm(1, 0);
  for (;;) pause();
}

APART void no_crash(void) {}

#define WAY(name) {#name, name}

int main(void) {
  static const struct { const char *name; void (*run)(void); } ways[] = {
      WAY(no_crash), WAY(null_pointer), WAY(null_from_libc), WAY(null_element), WAY(wild_index),
      WAY(overwritten_pointer), WAY(overrun_neighbour), WAY(use_after_free), WAY(reused_block),
      WAY(unmapped_block), WAY(unset_field), WAY(smashed_return), WAY(smashed_canary),
      WAY(recursion), WAY(in_thread), WAY(handled), WAY(division), WAY(bad_function),
      WAY(read_only), WAY(assertion), WAY(double_free), WAY(invalid_free), WAY(corrupted_chunk),
      WAY(write_after_free), WAY(plain_abort), WAY(killed), WAY(unloaded),
      WAY(unmapped), WAY(timed_out), WAY(one_too_far), WAY(one_too_low),
      WAY(into_freed_neighbour)};
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
    pid_t child = fork();
    if (child == 0) {
      ways[i].run();
      _exit(0);
    }
    waitpid(child, NULL, 0);
    dprintf(1, "%s %d\n", ways[i].name, child);
  }
}
