// build: -lstdc++
// Each function named gives_... returns one kind of value. Those named omits_... have no one register for it.
#include <stdint.h>
#define KEPT __attribute__((noipa))

enum class Colour : unsigned char { red, green = 200 };
typedef double metres;
struct Pair { long first, second; };
volatile int one = 1;
int kept = 7;

KEPT int gives_negative() { return -one; }
KEPT unsigned short gives_short() { return 65534 + one; }
KEPT uint64_t gives_large() { return -(uint64_t)one; }
KEPT bool gives_truth() { return one > 0; }
KEPT char gives_letter() { return 'a' + one; }
KEPT Colour gives_colour() { return one ? Colour::green : Colour::red; }
KEPT float gives_float() { return one / 3.0f; }
KEPT metres gives_double() { return -2.5 * one; }
KEPT metres halve(int n) { return n / 2.0; }
KEPT metres gives_by_tail_call() { return halve(one); }
KEPT const char *gives_text() { return one ? "it's <text>" : nullptr; }
KEPT int *gives_pointer() { return &kept; }
KEPT void gives_nothing() { kept += one; }
KEPT Pair omits_structure() { return {one, 2}; }
KEPT long double omits_long_double() { return one / 3.0L; }
KEPT __int128 omits_wide() { return (__int128)one << 70; }
KEPT int omits_by_throwing() { throw 1; }

int main() {
  gives_negative(), gives_short(), gives_large(), gives_truth(), gives_letter(), gives_colour();
  gives_float(), gives_double(), gives_by_tail_call(), gives_text(), gives_pointer(), gives_nothing();
  omits_structure(), omits_long_double(), omits_wide();
  try {
    omits_by_throwing();
  } catch (int) {
  }
}
