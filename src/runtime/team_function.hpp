#pragma once

#include "runtime/portable_function.hpp"
#include "runtime/team.hpp"

namespace undula::runtime {

struct VectorKernel {
  SerialKernel run = nullptr;
  int lanes = 1;
};
using VectorFinder = VectorKernel (*)(std::string_view name, Precision precision);

// Where and how a module's team kernels run.
struct Site {
  Site(Device on, Precision precision, int threads, VectorFinder find);

  bool is_cpu() const { return device.info().backend == Backend::cpu; }
  // The precision of Team::wide.
  Precision wide() const {
    return device.info().has_float64 ? Precision::float64 : Precision::float32;
  }

  Device device;
  Precision precision;
  int threads;
  VectorFinder find;
};

// A team kernel, ready for one device. A group is cut down to fit the device, by teams first.
class TeamFunction {
 public:
  TeamFunction(const Site& site, const TeamKernel& kernel, TeamShape shape = {},
               const KnownArguments& known = {});

  int team_size() const { return shape_.size; }
  // `effort` is about how many operations it all is, so that a CPU does not start threads for
  // little. The arguments leave out the number of items.
  void launch(std::int64_t items, double effort, std::initializer_list<Argument> arguments,
              void* stream) const;

 private:
  TeamShape shape_;
  int threads_;
  SerialKernel serial_ = nullptr;
  std::shared_ptr<const Function> compiled_;
};

inline Argument real_argument(Precision precision, long double value) {
  return precision == Precision::float32 ? Argument(static_cast<float>(value))
                                         : Argument(static_cast<double>(value));
}

}  // namespace undula::runtime
