// build: -lstdc++
// A bool function has no return, so the optimised code runs on into the next function.
// Right answer: save ran off its end without returning.
#include <cstdio>
struct Table { int rows; int *cells; };
__attribute__((noinline)) bool save(const char *name) { // CAUSE
  std::printf("saved %s\n", name);
} // CAUSE
__attribute__((noinline)) int first_cell(Table *t) {
  return t->cells[0];
}
int main(int argc, char **) {
  int cells[] = {4};
  Table t{1, cells};
  std::printf("%d\n", first_cell(&t));
  if (argc < 5) save("report");
  std::puts("done");
}
