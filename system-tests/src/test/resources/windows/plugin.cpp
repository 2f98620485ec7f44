// build: -shared -fPIC
namespace store {
template <typename T>
struct Table {
  __attribute__((noipa)) static T insert(T key) { return key + 1; }
};
}  // namespace store

extern "C" long serve(long key) { return store::Table<long>::insert(key); }
