// Each comment after a call has the function's name, and the arguments that it was passed.
#include <string>

#define CALLED __attribute__((noinline)) long
#define KEEP(x) asm volatile("" : : "r"(&(x)) : "memory")
#define USE(x) asm volatile("" : : "g"(x))

struct Mixed { double weight; int count; };
struct Large { long a, b, c; };
struct Owner { int id; ~Owner() { KEEP(id); } };
struct Empty {};
long sink;

CALLED bump(int n) { n += 10; sink += n; return n; }
CALLED fact(int n) { USE(n); return n <= 1 ? 1 : fact(n - 1) * n + sink; }
CALLED named(const char *name, char letter, bool flag) { KEEP(name); return letter + flag; }
CALLED reals(float a, int b, double c, long double d) { KEEP(d); return a + b + c; }
CALLED many(int a, int b, int c, int d, int e, Mixed f, short g, int h) { KEEP(f); return a + b + c + d + e + g + h; }
CALLED large(Large big, Empty, int after) { KEEP(big); return after; }
CALLED owned(Owner owner, std::string text, const int &after) { KEEP(owner); KEEP(text); return after; }
__attribute__((noinline)) Large returned(int seed) { return {seed, sink, 3}; }

int main(int argc, char **) {
  sink += bump(689 + argc);
  // bump => n=690
  sink += fact(argc + 1);
  // fact => n=2
  // fact => n=1
  sink += named("x", 'a', argc);
  // named => name="x", letter=97 'a', flag=true
  sink += reals(argc * 0.5f, 2, 2.25, 8);
  // reals => a=0.5, b=2, c=2.25, d=8
  sink += many(argc, 2, 3, 4, 5, {1.5, 6}, -7, 8);
  // many => a=1, b=2, c=3, d=4, e=5, f={weight = 1.5, count = 6}, g=-7, h=8
  sink += large({1, 2, 3}, {}, argc);
  // large => big={a = 1, b = 2, c = 3}, after=1
  sink += owned({4}, "text", argc);
  // owned => owner={id = 4}, text="text", after=1
  sink += returned(argc + 4).a;
  // returned => seed=5
}
