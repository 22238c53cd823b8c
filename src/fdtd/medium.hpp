#pragma once

#include <array>
#include <cstring>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "fdtd/materials.hpp"

namespace undula::fdtd {

// What one component of one cell is in.
struct Medium {
  // So much of a substance's poles.
  struct Part {
    std::int32_t substance = 0;
    float weight = 0;
  };

  double constant = 1;  // The relative permittivity or permeability.
  double loss = 0;      // The conductivity.
  double open = 1;      // The share of the edge or face that is outside metal.
  std::array<Part, 3> parts{};

  static Medium of(const Materials& materials, int number, int component) {
    const Field field = component / 3;
    const Substance& substance = materials[number];
    Medium medium{substance.constant(field)[component % 3], substance.loss(field)[component % 3]};
    if (field == kElectric && number == Materials::kMetal) medium.open = 0;
    if (field == kElectric && !substance.poles.empty()) medium.parts[0] = {number, 1};
    return medium;
  }

  // With more than there is room for, the lightest goes.
  void add_poles(int substance, double weight) {
    Part* lightest = parts.data();
    for (Part& part : parts) {
      if (part.weight > 0 && part.substance == substance)
        return void(part.weight += static_cast<float>(weight));
      if (part.weight < lightest->weight) lightest = &part;
    }
    if (weight > lightest->weight) *lightest = {substance, static_cast<float>(weight)};
  }

  bool is_dispersive() const { return parts[0].weight > 0; }
};

// Numbers the distinct values of a type without padding.
template <class T>
class Palette {
 public:
  std::uint32_t number(const T& value) {
    const auto [found, is_new] = numbers_.try_emplace(value, values.size());
    if (is_new) values.push_back(value);
    return found->second;
  }

  std::vector<T> values;

 private:
  struct Bytes {
    static std::string_view of(const T& value) {
      return {reinterpret_cast<const char*>(&value), sizeof value};
    }
    size_t operator()(const T& value) const { return std::hash<std::string_view>()(of(value)); }
    bool operator()(const T& a, const T& b) const { return of(a) == of(b); }
  };
  std::unordered_map<T, std::uint32_t, Bytes, Bytes> numbers_;
};

}  // namespace undula::fdtd
