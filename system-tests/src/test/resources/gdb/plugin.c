// build: -O0 -shared -fPIC
__thread int bumps = 40;

int bump(int by) {
  bumps += by;
  return bumps; // bumped
}
