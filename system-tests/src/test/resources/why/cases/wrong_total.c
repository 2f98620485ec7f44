// build: -O0
// It exits with 0, but prints a total that is too low, and loses a block.
#include <stdio.h>
#include <stdlib.h>
struct order { int price, total; };
void discount(struct order *order) { order->total = order->price - 60; }
void report(struct order *order) { printf("the total is %d\n", order->total); }
int main(void) {
  struct order *order = malloc(sizeof *order);
  order->price = 100;
  discount(order);
  if (order->total < 50) report(order);
}
