#include <utility>

#include <undula/results.hpp>

#include "core/error.hpp"

namespace undula {

std::vector<double> Dataset::real() const {
  require(!is_complex, "{} is complex", path);
  return std::visit([](const auto& all) { return std::vector<double>(all.begin(), all.end()); },
                    numbers);
}

std::vector<std::complex<double>> Dataset::complex() const {
  return std::visit(
      [this](const auto& all) {
        std::vector<std::complex<double>> values;
        for (size_t i = 0; i < all.size(); i += is_complex ? 2 : 1)
          values.emplace_back(all[i], is_complex ? all[i + 1] : 0);
        return values;
      },
      numbers);
}

void Results::put(Dataset dataset) {
  const auto found = datasets.find(dataset.path);
  if (found == datasets.end()) {
    datasets[dataset.path] = {};
    std::swap(datasets[dataset.path], dataset);
    return;
  }
  found->second.shape.at(0) += dataset.shape.at(0);
  std::visit(
      [&]<class Numbers>(Numbers& all) {
        const auto& more = std::get<Numbers>(dataset.numbers);
        all.append_range(more);
      },
      found->second.numbers);
}

const Dataset& Results::operator[](const std::string& path) const {
  const auto found = datasets.find(path);
  if (found != datasets.end()) return found->second;
  std::string known;
  for (const auto& entry : datasets) known += (known.empty() ? "" : ", ") + entry.first;
  fail(ErrorKind::invalid_input, "there is no result \"{}\", only {}", path, known);
}

}  // namespace undula
