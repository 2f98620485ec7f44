// build: -no-pie
// Loops, recursion on one line, calls in arguments, a switch, and calls of the C library.
#include <string.h>

__attribute__((noinline)) int factorial(int n) { return n < 2 ? n : n * factorial(n - 1); }

__attribute__((noinline)) int weigh(const char *text, int bonus) {
  int weight = bonus;
  for (int i = 0; text[i]; i++) {
    switch (text[i]) {
      case 'a':
        weight += 1;
        break;
      case 'b':
        continue;
      default:
        weight += factorial(2);
    }
    weight++;
  }
  return weight;
}

void nothing(void) {}

int main(int argc, char **argv) {
  int total = factorial(3);
  nothing();
  while (total < 9)
    total += weigh("abc",
                   factorial(argc));
  do total--; while (total > 8);
  if (total) total = weigh("c", total);
  return total < 0;
}
