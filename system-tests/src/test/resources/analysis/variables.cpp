// build: -lstdc++
// Recursion, inlining, a callback, a signal and exceptions, with stops for gdb to look at.
#include <csignal>
#include <cstdlib>
#include <stdexcept>

struct Point { int x; double y; };
static volatile long sink;

extern "C" __attribute__((noipa)) void probe() { sink = sink + 1; }

struct Guard {
  int id;
  ~Guard() { probe(); sink = id; }
};

static inline __attribute__((always_inline)) long inlined(long doubled) {
  probe();
  return doubled + sink;
}

__attribute__((noinline)) long descend(int levels, double scale) {
  Point point{levels, scale};
  long kept = levels * 100 + sink;
  long below = levels == 0 ? inlined(kept * 2) : descend(levels - 1, scale / 2);
  sink = point.x;
  return kept ^ below;
}

__attribute__((noinline)) void fail(int code) {
  Guard guard{code};
  if (code > 2) throw std::runtime_error("too large");
  fail(code + 1);
}

int compare(const void *left, const void *right) {
  int difference = *(const int *)left - *(const int *)right;
  probe();
  return difference;
}

void on_signal(int number) {
  probe();
  sink = number;
}

int main() {
  long total = descend(3, 1.5);
  try {
    fail(1);
  } catch (const std::exception &) {
    probe();
  }
  int numbers[3] = {3, 1, 2};
  qsort(numbers, 3, sizeof(int), compare);
  signal(SIGUSR1, on_signal);
  raise(SIGUSR1);
  probe();
  sink = total;
}
