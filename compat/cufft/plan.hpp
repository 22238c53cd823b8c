#pragma once

#include <array>
#include <undula/fft.hpp>

// cuFFT's interface for one GPU, as its manual describes it.
namespace undula::compat::cufft {

enum Status : int {
  kSuccess = 0,
  kInvalidPlan = 1,
  kAllocationFailed = 2,
  kInvalidType = 3,
  kInvalidValue = 4,
  kInternalError = 5,
  kExecutionFailed = 6,
  kSetupFailed = 7,
  kInvalidSize = 8,
  kNoWorkspace = 13,
  kNotSupported = 16,
};

struct Refusal : std::exception {
  explicit Refusal(Status status) : status(status) {}
  Status status;
};

inline void insist(bool condition, Status otherwise) {
  if (!condition) throw Refusal(otherwise);
}

struct Type {
  static Type of_cufft(int type);
  static Type of_cuda(int input, int output, int execution);

  fft::Kind kind;
  Precision precision;
  Element element = Element::native;

  bool operator==(const Type&) const = default;
};

struct Layout {
  std::vector<std::int64_t> embedding{};  // Empty for the basic layout.
  std::int64_t stride = 1, distance = 0;
};

struct Problem {
  Type type;
  std::vector<std::int64_t> sizes;
  std::int64_t batch = 1;
  Layout in{}, out{};
};

// The one that the calling thread has chosen. The tests have one of their own.
Device current_device();

// The direction, and whether the arrays are one, are told only with each execution. That may be
// captured in a graph, where nothing can be planned, so all ways are planned beforehand.
class Plan {
 public:
  explicit Plan(const Problem& problem);

  const Type& type() const { return type_; }
  std::int64_t work_bytes() const { return work_bytes_; }
  const Device& device() const { return ways_[0].value().device(); }
  void execute(void* in, void* out, int direction, void* work, void* stream) const;

 private:
  Type type_;
  std::array<std::optional<fft::Plan>, 4> ways_;  // By whether it is in place, and then inverse.
  std::int64_t work_bytes_ = 0;
};

}  // namespace undula::compat::cufft
