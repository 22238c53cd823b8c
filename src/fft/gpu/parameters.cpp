#include "fft/gpu/parameters.hpp"

#include <array>

namespace undula::fft::gpu {

codegen::MemoryRef Parameters::memory(Role role, Element element) {
  constexpr std::array kNames{
      "input_multiplier", "output_multiplier", "spectrum",  "starts",          "in",      "out",
      "bypass_in",        "bypass_out",        "constants", "constants_again", "integers"};
  const auto [entry, is_new] = memories_.try_emplace(role);
  if (is_new) {
    const bool is_array = role >= Role::in && role <= Role::bypass_out;
    const bool is_integer = role == Role::starts || role == Role::integers;
    entry->second = builder_.memory(kNames.at(static_cast<size_t>(role)),
                                    is_array ? codegen::Space::global : codegen::Space::table,
                                    is_integer ? codegen::Type::integer : type_, element);
    result_.roles.push_back(role);
  }
  return entry->second;
}

Value Parameters::scalar(const std::string& name, int64_t value, codegen::Range range) {
  result_.scalars.push_back(value);
  return builder_.argument(name, codegen::Type::integer, range);
}

int64_t Parameters::add_constants(int64_t count, std::function<Constants()> compute) {
  constexpr int64_t kLine = 16;  // Each piece starts a line of the cache.
  const int64_t padded = round_up(count, kLine);
  result_.constants.emplace_back([padded, compute = std::move(compute)] {
    Constants values = compute();
    values.resize(padded);
    return values;
  });
  constants_ += 2 * padded;
  return constants_ - 2 * padded;
}

int64_t Parameters::add_integers(const std::vector<int64_t>& values) {
  result_.integers.insert(result_.integers.end(), values.begin(), values.end());
  return std::ssize(result_.integers) - std::ssize(values);
}

}  // namespace undula::fft::gpu
