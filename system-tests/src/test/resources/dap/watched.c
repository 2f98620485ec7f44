// build: -O0
// A bit field with neighbours, a stack slot that two calls use, and loops.
struct flags { unsigned low : 3, middle : 7, high : 6; } flags;

int first(void) {
  int mine = 1;
  mine++;
  return mine;
}

int second(void) {
  int other = 7;
  return other;
}

int main(void) {
  flags.low = 1;
  flags.middle = 100;
  flags.high = 3;
  flags.low = 2;
  int sum = second();
  sum += first();
  sum += second();
  for (int i = 0; i < 3; i++)
    sum += i;
  flags.high = 0;
  while (sum < 22)
    sum++;
  return 0;
}
