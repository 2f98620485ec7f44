// build: -w -fno-builtin -U_FORTIFY_SOURCE
#include "cases.h"

struct item { long id; struct item *next; int count; };
static void *volatile kept;

CASE(read_after_free) {
  struct item *item = calloc(1, sizeof *item);
  free(item); // cause
  number(item->count); // use-after-free `item->count`
  STAY;
}

CASE(block_handed_out_again) {
  struct item *old = malloc(sizeof *old);
  free(old); // cause
  kept = malloc(sizeof *old);
  old->count = 1; // use-after-free
  use(old);
}

CASE(pointer_from_before_realloc) {
  char *text = malloc(16);
  kept = malloc(16);
  char *longer = realloc(text, 5000); // cause
  strcpy(text + 8, "late"); // use-after-free
  free(longer);
}

// A number that owes nothing to either pointer.
OPAQUE static long distance(long *from, long *to) {
  char digits[24];
  sprintf(digits, "%ld", (long)(to - from));
  for (long i = -500;; i++)
    if (number(i) == atol(digits)) return i;
}

CASE(into_a_live_neighbour) {
  long *first = malloc(32); // cause
  long *second = calloc(1, 32);
  first[distance(first, second)] = 1; // heap-overflow
  free(first);
  free(second);
}

CASE(terminator_does_not_fit) {
  char *name = malloc(5); // cause
  strcpy(name, "hello"); // heap-overflow
  free(name);
  STAY;
}

CASE(before_the_start) {
  int *numbers = calloc(4, sizeof *numbers); // cause
  number(numbers[number(-1)]); // heap-overflow
  free(numbers);
}

CASE(kernel_writes_too_much) {
  int ends[2];
  char *buffer = malloc(4); // cause
  pipe(ends);
  write(ends[1], "abcdef", 6);
  read(ends[0], buffer, 6); // heap-overflow
  free(buffer);
}

CASE(freed_twice) {
  void *block = malloc(40);
  free(block); // cause
  free(block); // double-free
  STAY;
}

CASE(freed_inside) {
  char *block = malloc(64); // cause
  free(block + number(16)); // invalid-free
  _exit(raise(SIGKILL));
}

CASE(field_never_set) {
  struct item *item = malloc(sizeof *item); // cause
  item->id = 1;
  struct item copy;
  memcpy(&copy, item, sizeof copy);
  if (copy.count == 7) puts("seven"); // uninitialised
  free(item);
}

CASE(unset_bytes_reach_the_kernel) {
  int ends[2];
  char *header = malloc(8); // cause
  header[0] = 1;
  pipe(ends);
  write(ends[1], header, 8); // uninitialised
  free(header);
}

OPAQUE static struct item *prepend(struct item *rest) {
  struct item *item = calloc(1, sizeof *item);
  item->next = rest;
  return item;
}

CASE(list_is_lost) {
  struct item *head = malloc(sizeof *head); // leak 72 bytes
  head->next = prepend(prepend(NULL));
  use(head);
  STAY;
}
