// Failures in which the line that made the bad value is not the one at fault.
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

struct node { struct node *next; };

__attribute__((noinline)) void walk(int count) {
  struct node *head = NULL, nodes[2];
  for (int i = 0; i < 2; i++) {
    nodes[i].next = head;
    head = &nodes[i];
  }
  for (int i = 0; i <= count; i++)
    head = *(struct node *volatile *)&head->next;
}

__attribute__((noinline)) int average(int limit) {
  int count = 0;
  for (int i = 0; i < 3; i++)
    if (i > limit) count++;
  return limit / count;
}

__attribute__((noinline)) void pay(int price) {
  int balance = 10;
  balance -= price * 30;
  balance += price;
  assert(balance >= 0);
}

static long *table;

__attribute__((noinline)) long *reserve(int count) { return count > 1 ? NULL : calloc(count, sizeof(long)); }

__attribute__((noinline)) int grow(int count) {
  table = reserve(count);
  if (!table) return -1;
  return 0;
}

int main(int argc, char **argv) {
  FILE *settings = fopen("/nonexistent/optional.conf", "r");
  switch (argv[1][0]) {
    case 'w': walk(argc); break;
    case 'a': return average(argc + 5);
    case 'p': pay(argc); break;
    case 'g': grow(argc); return table[1];
    default:
      if (settings) fclose(settings);
      fprintf(stderr, "%s: unknown command\n", argv[1]);
      return 1;
  }
}
