// Each comment after a call of stop has an expression, and its value there. 0x# stands for any address.
#include <array>
#include <cstring>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <queue>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <variant>
#include <vector>

template <class... T> void keep(T &...each) { ([](void *p) { asm volatile("" : : "r"(p) : "memory"); }(&each), ...); }
__attribute__((noinline)) void stop() { asm volatile("" ::: "memory"); }

namespace shop {
int opened = 7;
enum class Size { small, large };
struct Named { virtual ~Named() {} long tag = 9; };
struct Shape { virtual ~Shape() {} int sides = 0; };
struct Square : Named, Shape { int width = 3; Square() { sides = 4; } };

struct Till {
  int cash = 12;
  __attribute__((noinline)) int add(const std::vector<int> &prices) {
    stop();
    // cash + opened => 19
    // this->cash => 12
    // prices => {111, 222}
    // prices[1] => 222
    // Size::large => shop::Size::large
    keep(*this, const_cast<std::vector<int> &>(prices));
    return cash + prices[0];
  }
};
}  // namespace shop

int main(int argc, char **) {
  std::vector<int> numbers{111, 222}, none, many(100000, 7), wild{1};
  std::vector<bool> bits{true, false, true};
  std::vector<std::string> words{"one", "a string that is too long to be inside"};
  std::string_view view = words[1];
  view = view.substr(2, 6);
  std::wstring wide = L"h\u00e9";
  std::array<short, 3> fixed{1, 2, 3};
  std::deque<int> queue;
  for (int i = 0; i < 3000; i++) queue.push_back(i);
  queue.erase(queue.begin(), queue.begin() + 100);
  std::queue<int> adapted({5, 6});
  std::list<double> list{1.5, 2.5}, ring{1, 2, 3};
  std::map<std::string, int> stock{{"pear", 14}, {"apple", 3}, {"plum", 159}};
  std::map<char, std::vector<long>> nested{{'a', {1, 2}}};
  std::multiset<int> ordered{3, 1, 3};
  std::unordered_map<int, long double> hashed{{1, 0.5}, {2, 0.25}};
  std::unordered_set<std::string> seen{"only"};
  std::unique_ptr<shop::Shape> shape = std::make_unique<shop::Square>();
  static shop::Shape *volatile raw = shape.get(), *volatile absent = nullptr;
  std::shared_ptr<int> shared = std::make_shared<int>(5), null;
  std::optional<std::string> some = "yes";
  std::optional<int> nothing;
  std::variant<int, std::string, double> choice = "text", other = 2.5;
  std::tuple<int, std::string, char> triple{1, "two", '3'};
  shop::Size size = shop::Size::small;
  shop::Till till;
  // A vector that ends before it starts, and a list whose second node leads to its first.
  reinterpret_cast<long *>(&wild)[1] -= 400;
  void **node = reinterpret_cast<void **>(&*++ring.begin()) - 2;
  node[0] = node[1] = reinterpret_cast<void **>(&ring.front()) - 2;
  keep(numbers, none, many, wild, bits, words, view, wide, fixed, queue, adapted, list, ring, stock, nested, ordered);
  keep(hashed, seen, shape, shared, null, some, nothing, choice, other, triple, size, till);
  stop();
  // numbers => {111, 222}
  // numbers[argc] => 222
  // numbers[2] => <no such element>
  // none => {}
  // many.size() => 100000
  // many[99999] => 7
  // wild => <corrupt>
  // bits => {true, false, true}
  // words => {"one", "a string that is too long to be inside"}
  // words[0] == "one" => true
  // words[1][2] => 115 's'
  // view => "string"
  // wide => L"hé"
  // fixed => {1, 2, 3}
  // queue[0] + queue[2899] => 3099
  // queue.size() => 2900
  // adapted => {5, 6}
  // list => {1.5, 2.5}
  // list[1] => 2.5
  // ring => {1, 2, <corrupt>}
  // stock => {["apple"] = 3, ["pear"] = 14, ["plum"] = 159}
  // stock["pear"] => 14
  // stock["fig"] => <no such key>
  // nested['a'] => {1, 2}
  // ordered => {1, 3, 3}
  // hashed[1] + hashed[2] => 0.75
  // seen => {"only"}
  // shape->sides => 4
  // shape->width => 3
  // raw => (shop::Square *) 0x#
  // raw->tag => 9
  // absent->tag => <unavailable>
  // ((shop::Square *)raw)->width => 3
  // shared => 0x# -> 5
  // *shared => 5
  // null => 0x0
  // some => "yes"
  // nothing => nullopt
  // choice => "text"
  // other => 2.5
  // triple => {1, "two", 51 '3'}
  // triple[1] => "two"
  // size == shop::Size::small => true
  // shop::opened => 7
  till.add(numbers);
  _Exit(raw == absent);
}
