#include "fft/port.hpp"

#include <cstdlib>
#include <numeric>
#include <utility>

namespace undula::fft {

Index Index::along(size_t dimension, size_t rank, int64_t step, int64_t offset, int64_t part) {
  Index index{SmallVector(rank), 0, part, offset};
  index.steps[dimension] = step;
  return index;
}

int64_t Index::at(std::span<const int64_t> coordinates, int64_t mapping, int which_part) const {
  return std::inner_product(steps.begin(), steps.end(), coordinates.begin(),
                            offset + mapped * mapping + part * which_part);
}

int64_t Port::pitch(size_t dimension) const {
  const int64_t through_mapping = permutation ? permutation->source.steps[dimension]
                                  : fold      ? fold->out.steps[dimension]
                                              : 0;
  // Listed transforms may be anywhere, so they count as far apart.
  const int64_t through_list = start ? start->steps[dimension] << 34 : 0;
  return std::abs(address.steps[dimension] + address.mapped * through_mapping + through_list);
}

Port Port::of_operand() const {
  const Operand& operand = factors.operand.value();
  return {.address = operand.address,
          .form = operand.is_complex     ? Form::complex
                  : form == Form::packed ? form
                                         : Form::real,
          .is_aligned = is_aligned,
          .bounds = bounds,
          .permutation = permutation,
          .fold = fold};
}

Port resampled(Port port, size_t dimension, int64_t first, int64_t step) {
  visit_indices(port, [&](Index& index) {
    index.offset += index.steps[dimension] * first;
    index.steps[dimension] *= step;
  });
  return port;
}

Port packed(Port port, size_t dimension) {
  port.form = Form::packed;
  visit_indices(port, [&](Index& index) {
    index.part = index.steps[dimension];
    index.steps[dimension] *= 2;
  });
  return port;
}

Port redirected(Port port, size_t dimension) {
  visit_indices(port,
                [&](Index& index) { index.mapped = std::exchange(index.steps[dimension], 0); });
  return port;
}

void hold_half_spectrum(Port& port, size_t dimension, int64_t n, bool is_read) {
  const Index k = Index::along(dimension, port.address.steps.size());
  port.bounds.push_back({k, n / 2 + 1});
  const Wave twice{.gain = 2, .edge = 0.5, .period = n % 2 == 0 ? n / 2 : n};
  if (is_read) port.factors.lookups.push_back(Lookup::of_wave(twice, n / 2 + 1, k));
}

void ignore_imaginary_ends(Port& port, size_t dimension, int64_t n) {
  const size_t rank = port.address.steps.size();
  ignore_imaginary_part(port, Index::along(dimension, rank));
  if (n % 2 == 0) ignore_imaginary_part(port, Index::along(dimension, rank, 1, -n / 2));
}

// A packed port leaves out by itself what a real signal's spectrum cannot have.
void ignore_imaginary_part(Port& port, Index where_zero) {
  if (port.form != Form::packed) port.factors.real_at.push_back(std::move(where_zero));
}

}  // namespace undula::fft
