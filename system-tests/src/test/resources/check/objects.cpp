// build: -w -fsized-deallocation -lstdc++
#include <memory>
#include <string>
#include <vector>

#include "cases.h"

CASE(element_after_growth) {
  std::vector<long> prices{1, 2};
  long &first = prices[0];
  prices.resize(number(100)); // cause
  number(first); // use-after-free
  STAY;
}

CASE(one_past_a_vector) {
  std::vector<int> counts(number(4)); // cause
  counts[number(4)] = 1; // heap-overflow
  use(counts.data());
}

CASE(array_deleted_as_one) {
  int *numbers = new int[number(4)]; // cause
  use(numbers);
  delete numbers; // invalid-free
  STAY;
}

struct Account {
  long balance;
  bool frozen;
  OPAQUE Account() : balance(0) {}
};

CASE(member_not_initialised) {
  auto account = std::make_unique<Account>(); // cause
  if (account->frozen) puts("frozen"); // uninitialised
  STAY;
}

struct Shape { int kind; };
struct Circle : Shape { double radius; };

CASE(no_virtual_destructor) {
  Shape *shape = new Circle; // cause
  use(shape);
  delete shape; // invalid-free as an object of 4 bytes
  STAY;
}

struct Node {
  std::shared_ptr<Node> other;
};

CASE(cycle_of_owners) {
  auto node = std::make_shared<Node>(); // leak
  node->other = node;
  use(node.get());
}
