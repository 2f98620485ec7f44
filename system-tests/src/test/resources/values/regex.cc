// Runs libstdc++'s regular expressions, which are compiled into it: a real compiler and matcher, full of containers.
#include <cstdio>
#include <map>
#include <regex>

int main() {
  const std::string text = "ann@example.org met bo_2@mail.example.com on 2020-02-29, and ann@example.org left";
  std::map<std::string, std::vector<long>> found;
  for (const char *pattern : {"(\\w+)@([a-z]+\\.)+(org|com)", "[[:digit:]]{4}(-\\d\\d){2}", "\\b[a-m]+?t\\b"}) {
    std::regex compiled(pattern);
    for (std::sregex_iterator match(text.begin(), text.end(), compiled), end; match != end; ++match) {
      found[match->str()].push_back(match->position());
    }
  }
  for (const auto &[word, places] : found) std::printf("%s %zu\n", word.c_str(), places.size());
}
