#include "fft/gpu/pass.hpp"

#include "runtime/driver.hpp"

namespace undula::fft::gpu {
namespace {

std::vector<std::byte> all_constants(const GeneratedKernel& generated, Precision precision) {
  std::vector<std::byte> bytes;
  for (const auto& compute : generated.constants) {
    const auto piece = to_bytes(compute(), precision);
    bytes.append_range(piece);
  }
  return bytes;
}

class KernelPass final : public Pass {
 public:
  KernelPass(const GeneratedKernel& generated, Precision precision, const Device& device)
      : function_(device.driver().compile(generated.kernel)),
        groups_(generated.groups),
        bindings_(generated.bindings),
        counter_bytes_(generated.counter_bytes),
        driver_(device.driver()),
        scalars_(generated.scalars),
        constants_(device, all_constants(generated, precision)),
        integers_(device, std::as_bytes(std::span(generated.integers))) {}

  void run(const Arguments& given) const override {
    const std::array from_in{given.in,
                             given.out,
                             given.bypass_in,
                             given.bypass_out,
                             constants_.pointer(),
                             constants_.pointer(),
                             integers_.pointer(),
                             given.workspace,
                             given.workspace};
    std::array<runtime::Argument, runtime::kMaxArguments> arguments;
    size_t count = 0;
    for (const Binding& binding : bindings_) {
      const auto number = static_cast<size_t>(binding.role);
      arguments.at(count++) =
          (number < kSlots ? given.operands[number] : from_in[number - kSlots]) + binding.offset;
    }
    for (const int64_t scalar : scalars_) arguments.at(count++) = scalar;
    if (counter_bytes_ > 0) driver_.clear(given.workspace, counter_bytes_, given.stream);
    function_->launch(groups_, std::span(arguments).first(count), given.stream);
  }

  // On an H100, each spilled register costs about 0.6% of the time.
  double handicap() const override { return 1 + 0.0015 * function_->spilled_bytes(); }

 private:
  std::shared_ptr<const runtime::Function> function_;
  int64_t groups_;
  std::vector<Binding> bindings_;
  int64_t counter_bytes_;
  runtime::Driver& driver_;
  std::vector<int64_t> scalars_;
  Buffer constants_, integers_;
};

}  // namespace

std::unique_ptr<Pass> make_pass(const GeneratedKernel& generated, Precision precision,
                                const Device& device) {
  return std::make_unique<KernelPass>(generated, precision, device);
}

}  // namespace undula::fft::gpu
