// build: -lstdc++
// As crashes.c does, for C++.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <stdexcept>
#include <vector>

#define APART __attribute__((noipa)) static

APART long number(long value) { return value; }

APART void uncaught() {
  try {
    throw 1;
  } catch (int) {
  }
  if (number(7) > 5) throw std::runtime_error("too many");  // uncaught through_noexcept
}

APART void through_noexcept() noexcept {
  std::vector<long> unwound(number(3));
  uncaught();
}

APART void out_of_range() {
  std::vector<long> values(number(3));
  long index = number(5);
  number(values.at(index));  // out_of_range
}

struct Shape {
  virtual ~Shape() = default;
  virtual long area() { return 1; }
};

__attribute__((noipa)) Shape *keep(Shape *shape) { return shape; }

APART void deleted_object() {
  Shape *shape = keep(new Shape);
  ::operator delete(keep(shape));  // deleted_object
  number(shape->area());
}

static void run(const char *name, void (*way)()) {
  pid_t child = fork();
  if (child == 0) {
    way();
    _exit(0);
  }
  waitpid(child, nullptr, 0);
  dprintf(1, "%s %d\n", name, child);
}

int main() {
  run("uncaught", uncaught);
  run("through_noexcept", through_noexcept);
  run("out_of_range", out_of_range);
  run("deleted_object", deleted_object);
}
