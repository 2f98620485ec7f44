// It is compiled twice, once with -DOTHER. A class is described only in the unit that has its table of virtual functions.
struct Shape { virtual int area(); int sides = 3; };
#ifdef OTHER
int Shape::area() { return sides; }
thread_local int depth = 6;
#else
extern thread_local int depth;
__attribute__((noinline)) void stop() { asm(""); }
int main() {
  Shape shape;
  depth++;
  stop();
  // shape.sides => 3
  // sizeof(shape) => 16
  // depth => 7
  return shape.sides != 3;
}
#endif
