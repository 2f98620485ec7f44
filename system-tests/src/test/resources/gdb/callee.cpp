// build: -O0 -lstdc++
// Functions for a debugger to call. Tests name lines by their comments.
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <string>
#include <vector>

struct Point { int x; double y; };
struct Wide { long parts[5]; };

struct Named {
  const char *label = "shape";
  virtual const char *name() const { return label; }
};
struct Shape {
  virtual double area() const = 0;
  static int made() { return 2; }
};
struct Square : Named, Shape {
  double side = 1.5;
  double area() const override { return side * side; }
  Square &grow(double by) { side += by; return *this; }
  int never() const { return 1; }
};

int counter = 5;
thread_local int mine = 1;
pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;
int ends[2];
volatile bool started;

int bump() { return ++counter; }
int own() { return mine; }
int twice(int n) { return 2 * n; }
double twice(double n) { return 2 * n; }
float mix(float a, char b, double c) { return a + b + c; }
long double third(long double n) { return n / 3; }
long many(int a, int b, int c, int d, int e, int f, int g, long h) { return a + b + c + d + e + f + 10 * g + 100 * h; }
Point moved(Point p, int by) { return {p.x + by, p.y * by}; }
Wide widened(long n) { return {{n, 2 * n, 3 * n, 4 * n, 5 * n}}; }
long last(Wide w) { return w.parts[4]; }
double areaOf(const Shape &shape) { return shape.area(); }
void fill(int *place) { *place = 99; }
int depth(int n) { volatile char pad[1000]; pad[0] = 1; return n == 0 ? 0 : pad[0] + depth(n - 1); }
std::string greeting(const char *who) { return std::string("hello ") + who; }

const char *joined(const char *a, const char *b) {
  static char text[64];
  snprintf(text, sizeof text, "%s+%s", a, b);
  return text;
}

void dump(const std::vector<int> &v) {
  for (int n : v) printf("item %d\n", n);
  std::cout << "done \033[2J";
}

int crash(int *p) { puts("before"); return *p; } // crash
void spin() { for (;;) counter++; }
void lock() { pthread_mutex_lock(&held); }
void raises() { throw 1; }
int spoil(const char *path) { return open(path, O_WRONLY | O_TRUNC); }
int signals(int pid) { return kill(pid, SIGKILL); }

void *reader(void *) {
  char byte;
  mine = 7;
  pthread_mutex_lock(&held);
  started = true;
  return (void *)read(ends[0], &byte, 1);
}

int main() {
  std::vector<int> v{3, 4, 5};
  Square square;
  Shape *shape = &square;
  Point point{1, 2.5};
  int (*pointer)(int) = twice;
  int local = v.size() + v.at(0) + square.grow(0).side + Shape::made();
  pthread_t thread;
  printf("pending\n");
  pipe(ends);
  pthread_create(&thread, nullptr, reader, nullptr);
  while (!started) usleep(1000);
  usleep(20000);
  bump(); // ready
  return crash(nullptr) + local + pointer(point.x) + shape->area();
}
