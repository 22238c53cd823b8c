#include "fftw/wisdom.hpp"

#include <sstream>

#include "fftw/problem.hpp"

namespace undula::compat::fftw {
namespace {

// How far apart split arrays lie changes from run to run, so it is left out.
std::string key_of(const fft::Transform& t, int threads) {
  std::ostringstream key;
  key.imbue(std::locale::classic());
  key << static_cast<int>(t.kind) << ',' << static_cast<int>(t.direction) << ',' << t.in_place
      << ',' << threads << ',' << t.input.imaginary_offset.has_value()
      << t.output.imaginary_offset.has_value();
  for (const int axis : t.axes.value()) key << ',' << axis;
  for (size_t d = 0; d < t.shape.size(); ++d)
    key << '/' << t.shape[d] << ',' << t.input.strides[d] << ',' << t.output.strides[d];
  return key.str();
}

fft::Effort effort_of(unsigned flags) {
  if ((flags & kEstimate) != 0) return fft::Effort::estimate;
  return (flags & (kPatient | kExhaustive)) != 0 ? fft::Effort::exhaustive : fft::Effort::measure;
}

// A search cannot be cut short, so one that may take longer than the limit is not begun.
fft::Effort affordable(const fft::Transform& transform, double seconds) {
  double points = 1;
  for (const std::int64_t size : transform.shape) points *= static_cast<double>(size);
  const double measuring = 0.5 + 1e-6 * points;
  return seconds < 0 || seconds > 8 * measuring ? fft::Effort::exhaustive
         : seconds > measuring                  ? fft::Effort::measure
                                                : fft::Effort::estimate;
}

}  // namespace

Wisdom::Wisdom(Precision precision)
    : heading_(precision == Precision::float32 ? "(undula-wisdom 1 float32"
                                               : "(undula-wisdom 1 float64") {}

// Programs plan in their destructors, so these never go.
Wisdom& Wisdom::of(Precision precision) {
  static auto* const singles = new Wisdom(Precision::float32);
  static auto* const doubles = new Wisdom(Precision::float64);
  return precision == Precision::float32 ? *singles : *doubles;
}

std::optional<fft::Plan> Wisdom::plan(const fft::Transform& transform, unsigned flags,
                                      int most_threads) {
  const std::string key = key_of(transform, most_threads);
  const fft::Effort wanted = effort_of(flags);
  fft::Options options{std::min(wanted, affordable(transform, time_limit)), most_threads};
  std::unique_lock lock(mutex_);
  const auto found = entries_.find(key);
  const bool is_known = found != entries_.end() && found->second.effort >= wanted;
  if (is_known) options = {.threads = most_threads, .choices = found->second.choices};
  lock.unlock();
  const bool is_refused = !is_known && (flags & kWisdomOnly) != 0;
  if (is_refused) options.effort = fft::Effort::estimate;
  // A layout that cannot be had throws in any case, so that the caller turns to another.
  fft::Plan plan(transform, Device("cpu"), options);
  if (is_refused) return std::nullopt;
  if (is_known) return plan;
  lock.lock();
  entries_[key] = {wanted, options.effort == fft::Effort::estimate ? "" : plan.choices()};
  return plan;
}

std::string Wisdom::exported() {
  const std::lock_guard lock(mutex_);
  std::string text = heading_ + '\n';
  for (const auto& [key, entry] : entries_)
    text += std::to_string(static_cast<int>(entry.effort)) + ' ' + key + ' ' + entry.choices + '\n';
  return text + ")\n";
}

bool Wisdom::import(const std::function<int()>& next) {
  int letter = next();
  const auto line = [&] {
    while (letter == ' ' || letter == '\n' || letter == '\r') letter = next();
    if (letter == ')') return std::string(")");
    std::string text;
    for (; letter > 0 && letter != '\n' && letter != '\r' && text.size() < 1 << 16; letter = next())
      text += static_cast<char>(letter);
    return text;
  };
  if (line() != heading_) return false;
  std::map<std::string, Entry> read;
  for (std::string text = line(); text != ")"; text = line()) {
    if (text.size() < 3 || text[0] < '0' || text[0] > '2' || text[1] != ' ') return false;
    const size_t end = std::min(text.find(' ', 2), text.size());
    read[text.substr(2, end - 2)] = {static_cast<fft::Effort>(text[0] - '0'),
                                     text.substr(std::min(end + 1, text.size()))};
  }
  const std::lock_guard lock(mutex_);
  for (const auto& [key, entry] : read) {
    if (!entries_.contains(key) || entries_[key].effort <= entry.effort) entries_[key] = entry;
  }
  return true;
}

void Wisdom::forget() {
  const std::lock_guard lock(mutex_);
  entries_.clear();
}

}  // namespace undula::compat::fftw
