#include "cufft/plan.hpp"

#include <future>
#include <map>

namespace undula::compat::cufft {
namespace {

using fft::Kind;

constexpr std::int64_t kWorkAlignment = 256;

std::int64_t product(std::int64_t a, std::int64_t b) {
  insist(!__builtin_mul_overflow(a, b, &a), kInvalidSize);
  return a;
}

std::vector<std::int64_t> strides_of(const Problem& problem, const Layout& layout, bool is_complex,
                                     bool is_in_place) {
  const bool is_basic = problem.in.embedding.empty() || problem.out.embedding.empty();
  std::vector<std::int64_t> needed = problem.sizes;
  if (problem.type.kind != Kind::complex && (is_complex || (is_basic && is_in_place)))
    needed.back() = (needed.back() / 2 + 1) * (is_complex ? 1 : 2);
  insist(is_basic || (layout.stride > 0 && layout.distance >= 0), kInvalidValue);
  std::vector<std::int64_t> strides(needed.size() + 1, is_basic ? 1 : layout.stride);
  for (size_t d = needed.size(); d-- > 0;) {
    insist(is_basic || d == 0 || layout.embedding[d] >= needed[d], kInvalidValue);
    strides[d] = is_basic ? product(strides[d + 1], needed[d])
                 : d == 0 ? layout.distance
                          : product(strides[d + 1], layout.embedding[d]);
  }
  return strides;
}

fft::Transform transform_of(const Problem& problem, bool is_in_place, bool is_inverse) {
  const Type& type = problem.type;
  fft::Transform transform{
      .shape = {problem.batch},
      .axes = std::vector<int>(),
      .precision = type.precision,
      .direction = is_inverse || type.kind == Kind::complex_to_real ? fft::Direction::inverse
                                                                    : fft::Direction::forward,
      .norm = fft::Norm::none,
      .in_place = is_in_place,
      .kind = type.kind,
      .input = {strides_of(problem, problem.in, type.kind != Kind::real_to_complex, is_in_place),
                {},
                type.element},
      .output = {strides_of(problem, problem.out, type.kind != Kind::complex_to_real, is_in_place),
                 {},
                 type.element}};
  for (const std::int64_t size : problem.sizes) {
    transform.axes->push_back(static_cast<int>(transform.shape.size()));
    transform.shape.push_back(size);
  }
  return transform;
}

}  // namespace

Type Type::of_cufft(int type) {
  static const std::map<int, Kind> kKinds{
      {0x29, Kind::complex}, {0x2a, Kind::real_to_complex}, {0x2c, Kind::complex_to_real}};
  constexpr int kDouble = 0x40;
  insist(kKinds.contains(type & ~kDouble), kInvalidType);
  return {kKinds.at(type & ~kDouble),
          (type & kDouble) != 0 ? Precision::float64 : Precision::float32};
}

Type Type::of_cuda(int input, int output, int execution) {
  struct Pair {
    int real, complex;  // As cudaDataType.
    Precision precision;
    Element element;
  };
  for (const Pair& pair : {Pair{0, 4, Precision::float32, Element::native},
                           {1, 5, Precision::float64, Element::native},
                           {2, 6, Precision::float32, Element::float16},
                           {14, 15, Precision::float32, Element::bfloat16}}) {
    const auto is_one = [&](int type) { return type == pair.real || type == pair.complex; };
    if (!is_one(input) || !is_one(output) || !is_one(execution) ||
        (input == pair.real && output == pair.real))
      continue;
    return {input == pair.real    ? Kind::real_to_complex
            : output == pair.real ? Kind::complex_to_real
                                  : Kind::complex,
            pair.precision, pair.element};
  }
  throw Refusal(kInvalidType);
}

Plan::Plan(const Problem& problem) : type_(problem.type) {
  insist(problem.batch > 0, kInvalidSize);
  for (const std::int64_t size : problem.sizes) insist(size > 0, kInvalidSize);
  const Device device = current_device();
  std::array<std::future<fft::Plan>, 4> planning;
  for (size_t way = 0; way < ways_.size(); way += type_.kind == Kind::complex ? 1 : 2) {
    planning.at(way) = std::async(
        std::launch::async, [&device, transform = transform_of(problem, way >= 2, way % 2 == 1)] {
          return fft::Plan(transform, device, {.callers_workspace = true});
        });
  }
  for (size_t way = 0; way < ways_.size(); ++way) {
    if (!planning.at(way).valid()) continue;
    try {
      work_bytes_ =
          std::max(work_bytes_, ways_.at(way).emplace(planning.at(way).get()).workspace_bytes());
    } catch (const Error& error) {
      // Not every layout can be in place.
      if (way < 2 || error.kind() != ErrorKind::invalid_input) throw;
    }
  }
  if (work_bytes_ > 0) work_bytes_ += kWorkAlignment;
}

void Plan::execute(void* in, void* out, int direction, void* work, void* stream) const {
  const bool is_complex = type_.kind == Kind::complex;
  insist(in != nullptr && out != nullptr && (!is_complex || direction == -1 || direction == 1),
         kInvalidValue);
  const std::optional<fft::Plan>& plan =
      ways_.at((in == out ? 2 : 0) + (is_complex && direction == 1 ? 1 : 0));
  insist(plan.has_value(), kNotSupported);
  insist(work != nullptr || work_bytes_ == 0, kNoWorkspace);
  const auto skipped =
      static_cast<std::int64_t>(-reinterpret_cast<std::uintptr_t>(work) % kWorkAlignment);
  plan->execute(DevicePointer(in), DevicePointer(out), Stream::borrow(stream),
                {.workspace = DevicePointer(work, skipped)});
}

}  // namespace undula::compat::cufft
