#include <undula/undula.h>

#include <algorithm>
#include <cstdio>
#include <undula/undula.hpp>
#include <variant>

#include "core/error.hpp"

struct undula_plan {
  std::variant<undula::fft::Plan, undula::signal::ConvolutionPlan, undula::channel::ResponsePlan>
      plan;
  std::vector<std::int64_t> result_shape;

  const undula::Device& device() const {
    return std::visit([](const auto& own) -> const undula::Device& { return own.device(); }, plan);
  }
};

namespace undula {
namespace {

thread_local std::array<char, 1024> last_error{};

template <class Work>
undula_status guarded(const Work& work) noexcept {
  const auto report = [](undula_status status, const char* message) {
    std::snprintf(last_error.data(), last_error.size(), "%s", message);
    return status;
  };
  try {
    work();
    return UNDULA_OK;
  } catch (const Error& error) {
    return report(static_cast<undula_status>(UNDULA_INVALID_INPUT + static_cast<int>(error.kind())),
                  error.what());
  } catch (const std::bad_alloc&) {
    return report(UNDULA_OUT_OF_MEMORY, "out of memory on the host");
  } catch (const std::exception& error) {
    return report(UNDULA_INTERNAL_ERROR, error.what());
  }
}

template <class T>
T& present(T* pointer, const char* name) {
  require(pointer != nullptr, "{} is null", name);
  return *pointer;
}

template <class Enum>
Enum choice(int value, Enum last, const char* name) {
  require(0 <= value && value <= static_cast<int>(last), "{} cannot be {}", name, value);
  return static_cast<Enum>(value);
}

Precision precision_of(int value) { return choice(value, Precision::float64, "the precision"); }

template <class T>
std::vector<T> listed(const T* items, std::int64_t count, const char* name,
                      std::int64_t most = fft::kMaxRank) {
  require(0 <= count && count <= most, "{} cannot have {} entries", name, count);
  return count == 0 ? std::vector<T>() : std::vector<T>(&present(items, name), items + count);
}

std::vector<std::int64_t> listed_if_given(const std::int64_t* items, int rank) {
  return listed(items, items == nullptr ? 0 : rank, "a list");
}

std::optional<std::vector<int>> axes_of(const int* axes, int count) {
  return axes == nullptr && count == 0 ? std::nullopt : std::optional(listed(axes, count, "axes"));
}

template <class Make>
undula_status make_plan(const undula_options* options, undula_plan** plan, const Make& make) {
  return guarded([&] {
    present(plan, "the place for the plan") = nullptr;
    const undula_options given = options != nullptr ? *options : undula_options{};
    *plan = new undula_plan(make(Device(given.device != nullptr ? given.device : "auto"), given));
  });
}

template <class Input, class Output, class... More>
void run(const undula_plan* plan, bool has_second, Input first, Input second, Output result,
         const More&... more) {
  std::visit(
      [&](const auto& own) {
        if constexpr (std::is_same_v<decltype(own), const fft::Plan&>) {
          require(!has_second, "a transform has no second input");
          own.execute(first, result, more...);
        } else {
          own.execute(first, second, result, more...);
        }
      },
      present(plan, "the plan").plan);
}

}  // namespace
}  // namespace undula

using namespace undula;

const char* undula_last_error() { return last_error.data(); }

const char* undula_version() { return UNDULA_VERSION; }

undula_status undula_plan_transform(const undula_transform* transform,
                                    const undula_options* options, undula_plan** plan) {
  return make_plan(
      options, plan, [&](const Device& device, const undula_options& given) -> undula_plan {
        const undula_transform& t = present(transform, "the transform");
        const fft::Transform wanted{
            listed(t.shape, t.rank, "shape"),
            axes_of(t.axes, t.axis_count),
            precision_of(t.precision),
            t.inverse != 0 ? fft::Direction::inverse : fft::Direction::forward,
            choice(t.norm, fft::Norm::none, "the norm"),
            t.in_place != 0,
            choice(t.kind, fft::Kind::halfcomplex_to_real, "the kind"),
            {listed_if_given(t.input_strides, t.rank)},
            {listed_if_given(t.output_strides, t.rank)}};
        const fft::Plan made(
            wanted, device,
            {choice(given.effort, fft::Effort::exhaustive, "the effort"), given.threads});
        std::vector<std::int64_t> shape = wanted.shape;
        if (wanted.kind == fft::Kind::real_to_complex) {
          std::int64_t& halved =
              shape[((wanted.axes ? wanted.axes->back() : -1) + t.rank) % t.rank];
          halved = halved / 2 + 1;
        }
        return {made, shape};
      });
}

undula_status undula_plan_convolution(const undula_convolution* convolution,
                                      const undula_options* options, undula_plan** plan) {
  return make_plan(
      options, plan, [&](const Device& device, const undula_options& given) -> undula_plan {
        const undula_convolution& c = present(convolution, "the convolution");
        const signal::ConvolutionPlan made(
            {{listed(c.signal_shape, c.rank, "signal_shape"), c.signal_is_complex != 0},
             {listed(c.kernel_shape, c.rank, "kernel_shape"), c.kernel_is_complex != 0},
             precision_of(c.precision),
             choice(c.mode, signal::Mode::lags, "the mode"),
             axes_of(c.axes, c.axis_count),
             c.correlates != 0},
            device, {given.threads});
        return {made, made.result_shape()};
      });
}

undula_status undula_plan_response(const undula_response* response, const undula_options* options,
                                   undula_plan** plan) {
  return make_plan(
      options, plan, [&](const Device& device, const undula_options& given) -> undula_plan {
        const undula_response& r = present(response, "the response");
        const channel::Response wanted{
            .frequencies = listed(r.frequencies, r.frequency_count, "frequencies", 1 << 24),
            .shape = listed(r.gain_shape, r.rank, "gain_shape"),
            .delay_shape = listed_if_given(r.delay_shape, r.rank),
            .precision = precision_of(r.precision),
            .delay_precision = precision_of(r.delay_precision)};
        const channel::ResponsePlan made(wanted, device, {.threads = given.threads});
        std::vector<std::int64_t> shape = wanted.shape;
        shape.back() = r.frequency_count;
        return {made, shape};
      });
}

void undula_destroy(undula_plan* plan) { delete plan; }

undula_status undula_result_shape(const undula_plan* plan, int64_t* shape) {
  return guarded(
      [&] { std::ranges::copy(present(plan, "the plan").result_shape, &present(shape, "shape")); });
}

undula_status undula_execute(const undula_plan* plan, const void* first, size_t first_bytes,
                             const void* second, size_t second_bytes, void* result,
                             size_t result_bytes) {
  return guarded([&] {
    const auto bytes = [](const void* start, size_t count) {
      require(start != nullptr || count == 0, "an array is null");
      return std::span(static_cast<std::byte*>(const_cast<void*>(start)), count);
    };
    run<fft::HostInput, fft::HostOutput>(plan, second != nullptr, bytes(first, first_bytes),
                                         bytes(second, second_bytes), bytes(result, result_bytes));
  });
}

undula_status undula_enqueue(const undula_plan* plan, const void* first, const void* second,
                             void* result, void* stream) {
  return guarded([&] {
    run(plan, second != nullptr, DevicePointer(first), DevicePointer(second), DevicePointer(result),
        Stream::borrow(stream));
  });
}

undula_status undula_wait(const undula_plan* plan, void* stream) {
  return guarded([&] { synchronize(present(plan, "the plan").device(), Stream::borrow(stream)); });
}

void* undula_context(const undula_plan* plan) {
  return plan != nullptr ? plan->device().native_context() : nullptr;
}
