#include "fft/radices.hpp"

#include <algorithm>
#include <numeric>

namespace undula::fft {
namespace {

void extend(int64_t rest, int count, std::span<const int> allowed, std::vector<int>& radices,
            std::vector<std::vector<int>>& found) {
  if (rest == 1 || count == 0) {
    if (rest == 1 && count == 0) found.push_back(radices);
    return;
  }
  for (size_t i = 0; i < allowed.size(); ++i) {
    if (rest % allowed[i] != 0) continue;
    int64_t reach = 1;
    for (int stage = 0; stage < count && reach < rest; ++stage) reach *= allowed[i];
    if (reach < rest) break;
    radices.push_back(allowed[i]);
    extend(rest / allowed[i], count - 1, allowed.subspan(i), radices, found);
    radices.pop_back();
  }
}

}  // namespace

std::vector<std::vector<int>> radix_sets(int64_t n, std::span<const int> allowed, int extra,
                                         size_t keep) {
  if (n == 1) return {{}};
  const auto factors = prime_factors(n);
  if (factors.back() > allowed.front()) return {};
  std::vector<std::vector<int>> sets;
  for (int count = 1; count <= std::ssize(factors) && extra >= 0; ++count) {
    std::vector<std::vector<int>> found;
    std::vector<int> radices;
    extend(n, count, allowed, radices, found);
    // Of numbers with one product, the most even have the smallest sum.
    std::stable_sort(found.begin(), found.end(), [](const auto& a, const auto& b) {
      return std::reduce(a.begin(), a.end()) < std::reduce(b.begin(), b.end());
    });
    found.resize(std::min(found.size(), keep));
    sets.append_range(found);
    if (!sets.empty()) --extra;
  }
  return sets;
}

}  // namespace undula::fft
