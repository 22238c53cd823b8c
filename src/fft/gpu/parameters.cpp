#include "fft/gpu/parameters.hpp"

#include <fmt/format.h>

#include <array>

namespace undula::fft::gpu {

codegen::MemoryRef Parameters::memory(Role role, Element element) {
  using codegen::Space;
  constexpr std::array kNames{"input_multiplier",
                              "output_multiplier",
                              "spectrum",
                              "starts",
                              "in",
                              "out",
                              "bypass_in",
                              "bypass_out",
                              "constants",
                              "constants_again",
                              "integers",
                              "workspace",
                              "counters"};
  const Binding binding = redirected_.contains(role) ? redirected_[role].first : Binding{role};
  const auto [entry, is_new] = memories_.try_emplace(binding);
  if (is_new) {
    // The caller's operands are no tables: the kernel before may still be writing them when this
    // one starts, and a compiler is free to read a table at once.
    const bool is_table =
        role == Role::starts || (role >= Role::constants && role <= Role::integers);
    const bool is_integer =
        role == Role::starts || role == Role::integers || role == Role::counters;
    entry->second = builder_.memory(
        fmt::format("{}{}", kNames.at(static_cast<size_t>(binding.role)), result_.bindings.size()),
        is_table              ? Space::table
        : binding.is_streamed ? Space::streamed
                              : Space::global,
        is_integer ? codegen::Type::integer : type_, element);
    result_.bindings.push_back(binding);
  }
  return entry->second;
}

codegen::Place Parameters::locate(Role role, Element element, codegen::Place place) {
  place.memory = memory(role, element);
  if (redirected_.contains(role) && redirected_[role].second.present()) {
    place.index = place.index + redirected_[role].second;
  }
  return place;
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
  result_.integers.append_range(values);
  return std::ssize(result_.integers) - std::ssize(values);
}

}  // namespace undula::fft::gpu
