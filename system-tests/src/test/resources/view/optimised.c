// build: -O2 -c
// Keeps its variables in registers: its own, those of an outer frame, and those that it was entered with.
static volatile double sink;

__attribute__((noipa)) static void keep(double value) {
  sink = value;
}

void scale(int steps, float rate, long unused) {
  for (int step = -2; step < steps; step++) {
    keep(step * rate);
    __asm__ volatile("" : "+r"(step)); // or it is counted up before the call
  }
}
