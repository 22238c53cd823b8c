#include "fdtd/output.hpp"

namespace undula::fdtd {

void Output::coordinates(const std::string& name, const std::string& unit,
                         std::vector<double> values) {
  declare(name, values.size());
  const std::vector shape{std::ssize(values)};
  sink_.put({group_ + "/" + name, unit, shape, {""}, false, std::move(values)});
}

void Output::put(const std::string& name, const std::string& unit, Axes axes,
                 std::span<const double> values, bool is_complex) const {
  Dataset dataset{.path = group_ + "/" + name, .unit = unit, .is_complex = is_complex};
  for (const std::string& axis : axes) {
    dataset.shape.push_back(lengths_.at(axis));
    dataset.axes.push_back(group_ + "/" + axis);
  }
  ensure(checked_product(dataset.shape) * (is_complex ? 2 : 1) == std::ssize(values),
         "a result fills its axes");
  if (precision_ == Precision::float32) {
    dataset.numbers = std::vector<float>(values.begin(), values.end());
  } else {
    dataset.numbers = std::vector<double>(values.begin(), values.end());
  }
  sink_.put(std::move(dataset));
}

}  // namespace undula::fdtd
