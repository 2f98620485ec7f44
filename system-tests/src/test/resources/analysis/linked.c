// build: -O1 -fno-builtin
// So small that several of its segments start in the first page of the file. It prints its own addresses, and crashes.
#include <stdio.h>
#include <stdlib.h>

struct order { long id, quantity; };

#ifndef PROGRAM
long sold = 1;

__attribute__((noipa)) long *sell(long amount) {
  sold += amount;
  return &sold;
}

__attribute__((noipa)) long quantity(struct order *order) {
  return order->quantity;
}
#endif

#ifndef LIBRARY
long *sell(long amount);
long quantity(struct order *order);
long total;
__thread long own;

int main(void) {
  struct order *order = malloc(sizeof *order);
  order->quantity = 20;
  total += quantity(order);
  printf("%ld,%ld,%ld,%ld\n", (long)&total, (long)main, (long)&own, (long)sell(total));
  fflush(stdout);
  total += quantity(NULL);
}
#endif
