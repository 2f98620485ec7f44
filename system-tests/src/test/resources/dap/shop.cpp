// build: -O0 -lstdc++ -no-pie
#include <cstdio>
#include <vector>

struct Item { const char *name; int price; };
struct Cart { std::vector<Item> items; long total; };

int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }

void add(Cart *cart, Item item) {
  cart->items.push_back(item);
  cart->total += item.price;
}

int main(int argc, char **) {
  Cart cart{};
  int many[300] = {};
  many[250] = factorial(3);
  for (int price = 10; price <= 30; price += 10)
    add(&cart, {"pear", price});

  std::printf("total %ld\n", cart.total);
  Item *missing = nullptr;
  return argc > 1 ? 0 : missing->price;
}
