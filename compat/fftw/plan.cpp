#include "fftw/plan.hpp"

#include <cmath>
#include <cstring>
#include <utility>

#include "call_count.hpp"
#include "fftw/wisdom.hpp"

namespace undula::compat::fftw {
namespace {

CallCount calls("libundula_fftw3");

struct NoWisdom : std::exception {};

std::vector<std::int64_t> output_shape(const fft::Transform& transform) {
  auto shape = transform.shape;
  if (transform.kind == fft::Kind::real_to_complex)
    shape[transform.axes->back()] = shape[transform.axes->back()] / 2 + 1;
  return shape;
}

int output_parts(const fft::Transform& transform) {
  return transform.kind <= fft::Kind::real_to_complex ? 2 : 1;
}

template <class T>
void scatter(const T*& from, T* to, const fft::Transform& transform,
             const std::vector<std::int64_t>& shape, size_t axis = 0) {
  const fft::Layout& out = transform.output;
  const int parts = output_parts(transform);
  const std::int64_t step = out.strides[axis] * (out.imaginary_offset ? 1 : parts);
  for (std::int64_t i = 0; i < shape[axis]; ++i, to += step) {
    if (axis + 1 < shape.size()) {
      scatter(from, to, transform, shape, axis + 1);
      continue;
    }
    to[0] = *from++;
    if (parts == 2) to[out.imaginary_offset.value_or(1)] = *from++;
  }
}

}  // namespace

Plan::Plan(Problem problem)
    : problem_(std::move(problem)),
      threads_(Wisdom::of(problem_.precision).threads),
      is_in_place_(problem_.arrays.is_in_place()),
      planned_(way_for(is_in_place_, problem_.flags)) {}

Plan* Plan::make(Problem problem) noexcept {
  try {
    if (!problem.is_valid()) return nullptr;
    auto* const plan = new Plan(std::move(problem));
    calls.add_plan();
    return plan;
  } catch (const std::exception&) {
    return nullptr;
  }
}

bool Plan::is_ours(const void* plan) { return std::memcmp(plan, &kMark, sizeof kMark) == 0; }

Plan::Way Plan::way_for(bool is_in_place, unsigned flags) const {
  if (problem_.is_empty()) return {};
  const auto planned = [&](const std::vector<fft::Transform>& transforms) {
    std::vector<fft::Plan> steps;
    for (const fft::Transform& transform : transforms) {
      const auto step = Wisdom::of(problem_.precision).plan(transform, flags, threads_);
      if (!step) throw NoWisdom();
      steps.push_back(*step);
    }
    return steps;
  };
  const std::vector<fft::Transform> wanted = problem_.transforms();
  std::vector<fft::Transform> tried = wanted;
  tried[0].in_place = is_in_place;
  try {
    const Arrays& arrays = problem_.arrays;
    if (arrays.in == arrays.out || !arrays.is_in_place()) return {planned(tried), {}};
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::invalid_input) throw;
  }
  std::vector<std::int64_t> strides = output_shape(wanted[0]);
  std::int64_t stride = 1;
  for (size_t d = strides.size(); d-- > 0;) {
    if (__builtin_mul_overflow(stride, std::exchange(strides[d], stride), &stride))
      throw std::bad_alloc();
  }
  tried[0].in_place = false;
  for (fft::Transform& transform : tried) {
    transform.output = {strides};
    if (transform.in_place) transform.input = transform.output;
  }
  return {planned(tried), wanted[0]};
}

void Plan::execute(const Arrays& arrays) const noexcept {
  calls.add_execution();
  try {
    const bool is_as_planned = arrays.is_in_place() == is_in_place_;
    if (!is_as_planned)
      std::call_once(other_once_, [&] { other_ = way_for(!is_in_place_, kEstimate); });
    const Way& way = is_as_planned ? planned_ : other_;
    const auto run = [&](DevicePointer out) {
      for (const fft::Plan& step : way.steps)
        step.execute(&step == way.steps.data() ? DevicePointer(arrays.in) : out, out);
    };
    if (!way.scattered) return run(DevicePointer(arrays.out));
    const auto shape = output_shape(*way.scattered);
    std::int64_t bytes = output_parts(*way.scattered) * real_bytes(problem_.precision);
    for (const std::int64_t size : shape) bytes *= size;
    const Buffer dense(way.steps[0].device(), bytes);
    run(dense.pointer());
    const auto spread = [&]<class T>(T* to) {
      const T* from = static_cast<const T*>(dense.pointer().memory);
      scatter(from, to, *way.scattered, shape);
    };
    problem_.precision == Precision::float32 ? spread(static_cast<float*>(arrays.out))
                                             : spread(static_cast<double*>(arrays.out));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "libundula_fftw3: cannot execute a plan: %s\n", error.what());
    std::abort();
  }
}

std::string Plan::describe() const {
  std::string text = "(undula\n";
  for (const fft::Plan& step : planned_.steps) text += step.describe();
  return text + (planned_.scattered ? "copy to the output)" : ")");
}

double Plan::operations() const {
  double length = 1;
  double count = 1;
  for (const auto& axis : problem_.axes) length *= static_cast<double>(axis.size);
  for (const auto& loop : problem_.batch) count *= static_cast<double>(loop.size);
  return (problem_.form == Form::complex ? 5 : 2.5) * count * length * std::log2(length);
}

}  // namespace undula::compat::fftw
