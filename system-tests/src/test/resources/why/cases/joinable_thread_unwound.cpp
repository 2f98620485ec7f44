// build: -lstdc++ -pthread
// An exception unwinds past a std::thread that was not joined, so std::terminate is called.
// Right answer: the throw in parse_port, which destroyed warm_up while it was joinable.
#include <cstdio>
#include <stdexcept>
#include <thread>
__attribute__((noipa)) int parse_port(int n) {
  if (n > 65535) throw std::out_of_range("port"); // CAUSE
  return n;
}
__attribute__((noipa)) void serve(int n) {
  std::thread warm_up([] { std::puts("warm"); }); // CAUSE
  std::printf("%d\n", parse_port(n));
  warm_up.join();
}
int main() {
  try { serve(70000); } catch (const std::exception &e) { std::puts(e.what()); }
}
