// Columns of numbers as a series. One that holds the time gives the sample rate.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "io/csv.hpp"
#include "io/input_file.hpp"
#include "io/recordings/formats.hpp"
#include "io/recordings/table.hpp"

namespace undula::io {
namespace {

constexpr size_t kLongestRow = 1 << 20;

std::vector<std::string> words_of(const std::string& name) {
  std::vector<std::string> words(1);
  for (const char letter : lower_case(name)) {
    if (!std::string_view(" _-/()[]").contains(letter)) {
      words.back() += letter;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  return words;
}

// The seconds in a unit, or 0 if it is none.
double seconds_in(const std::string& word) {
  static const std::map<std::string, double> kUnits{
      {"s", 1},          {"sec", 1},        {"secs", 1},      {"second", 1},
      {"seconds", 1},    {"ms", 1e-3},      {"millis", 1e-3}, {"us", 1e-6},
      {"\u00b5s", 1e-6}, {"\u03bcs", 1e-6}, {"\xb5s", 1e-6},  {"micros", 1e-6},
      {"ns", 1e-9},      {"ps", 1e-12},     {"min", 60},      {"h", 3600}};
  return kUnits.contains(word) ? kUnits.at(word) : 0;
}

class ColumnFile final : public Recording {
 public:
  ColumnFile(std::ifstream file, const Reading& reading)
      : file_(std::move(file)), table_(start(), reading.decimal, !reading.columns.empty()) {
    kind = Kind::series;
    precision = Precision::float64;
    text_.remove_prefix(table_.heading_bytes);
    line_ = table_.first_line;
    for (const std::string& wanted : reading.columns) picked_.push_back(column_named(wanted));
    for (const size_t column : table_.columns) {
      if (!clock_ && is_clock(column)) clock_ = column;
    }
    if (picked_.empty())
      std::ranges::copy_if(table_.columns, std::back_inserter(picked_),
                           [&](size_t column) { return column != clock_; });
    for (const size_t column : picked_)
      channel_names.push_back(names_of(column).empty() ? fmt::format("column {}", column + 1)
                                                       : names_of(column).front());
    const auto is_called = [&](size_t i, const std::set<std::string>& names) {
      return names.contains(words_of(channel_names[i]).front());
    };
    is_complex = !reading.is_iq && picked_.size() == 2 && is_called(0, {"i", "re", "real"}) &&
                 is_called(1, {"q", "im", "imag", "imaginary"});
    if (is_complex) channel_names.clear();
    parts_ = is_complex ? 2 : 1;
    shape = {kUnknown, std::ssize(picked_) / parts_};
  }

 private:
  std::string_view start() {
    refill();
    require(!text_.contains('\0'), "it is not UTF-8 text; save it in UTF-8");
    if (text_.starts_with("\xef\xbb\xbf")) text_.remove_prefix(3);
    return file_ ? text_.substr(0, text_.find_last_of("\r\n")) : text_;
  }

  void refill() {
    if (text_.size() > kLongestRow || !file_) return;
    buffer_.erase(0, buffer_.size() - text_.size());
    const size_t kept = buffer_.size();
    buffer_.resize(4 * kLongestRow);
    buffer_.resize(
        kept +
        file_.read(&buffer_[kept], static_cast<std::streamsize>(buffer_.size() - kept)).gcount());
    if (file_.bad()) fail(ErrorKind::io, "reading failed");
    text_ = buffer_;
  }

  // A name and a unit, at the most, from the rows just above the numbers that reach all of them.
  std::vector<std::string> names_of(size_t column) const {
    std::vector<std::string> names;
    for (size_t up = 1; up <= std::min<size_t>(2, table_.heading.size()); ++up) {
      const Cells& row = table_.heading[table_.heading.size() - up];
      if (row.size() <= table_.columns.back() || column >= row.size()) break;
      if (!row[column].empty()) names.insert(names.begin(), row[column].substr(0, 40));
    }
    return names;
  }

  size_t column_named(const std::string& wanted) const {
    std::vector<std::string> known;
    for (const size_t column : table_.columns) {
      for (const std::string& own : names_of(column)) {
        if (lower_case(own) == lower_case(wanted) &&
            wanted.find_first_not_of("0123456789") != std::string::npos)
          return column;
      }
      if (std::to_string(column + 1) == wanted) return column;
      known.push_back(fmt::format("{} {}", column + 1, fmt::join(names_of(column), " ")));
    }
    fail(ErrorKind::invalid_input, "it has no column of numbers \"{}\", only {}", wanted,
         fmt::join(known, ", "));
  }

  // A column is a clock if its name says so, or if it is the first, has no name and rises evenly.
  bool is_clock(size_t column) {
    if (table_.columns.size() == 1 || std::ranges::contains(picked_, column)) return false;
    static const std::set<std::string> kTimes{"t", "time", "times", "timestamp", "zeit", "temps"};
    static const std::set<std::string> kCounts{"x",     "n",      "k",       "no",       "nr",
                                               "index", "sample", "samples", "sequence", "point"};
    std::vector<std::string> words = words_of(fmt::format("{}", fmt::join(names_of(column), " ")));
    const auto has = [&](const std::set<std::string>& names) {
      return std::ranges::any_of(words, [&](const auto& word) { return names.contains(word); });
    };
    double unit = 0;
    for (const std::string& word : words) unit = seconds_in(word) > 0 ? seconds_in(word) : unit;
    const bool is_named_time =
        has(kTimes) || seconds_in(words[0]) > 0 || (words[0] == "x" && unit > 0);
    std::vector<double> times;
    for (const Cells& row : table_.rows) {
      if (const auto time = table_.number_in(row, column)) times.push_back(*time);
    }
    step_ = times.size() > 1
                ? (times.back() - times.front()) / static_cast<double>(times.size() - 1)
                : 0;
    bool is_even = times.size() > 2 && step_ > 0;
    for (size_t i = 1; i < times.size(); ++i) is_even = is_even && follows(times[i - 1], times[i]);
    const bool is_first = column == table_.columns.front();
    // T may be a temperature, and h a height.
    const bool is_sure = is_first && is_named_time && (words[0].size() > 1 || words.size() > 1) &&
                         (words[0] != "t" || unit > 0);
    if (!is_sure &&
        !(is_even && (is_named_time || (is_first && (has(kCounts) || names_of(column).empty())))))
      return false;
    const bool is_count = !is_named_time && step_ == 1;
    unit_ = is_count ? increment() : unit > 0 ? unit : 1;
    if (unit_ * step_ > 0) sample_rate = 1 / (unit_ * step_);
    return true;
  }

  // Rigol's oscilloscopes count the samples, and give their spacing under the word "Increment".
  double increment() const {
    if (table_.heading.size() < 2) return 0;
    const Cells& names = table_.heading[table_.heading.size() - 2];
    const auto found = std::ranges::find(names, "increment", lower_case);
    return found == names.end()
               ? 0
               : table_.number_in(table_.heading.back(), found - names.begin()).value_or(0);
  }

  // Instruments print times to as few as five digits, which may be too few for one step.
  bool follows(double before, double time) const {
    const double error = std::abs(time - before - step_) - 0.6 * step_;
    const auto is_short = [](double value) {
      return std::stod(fmt::format("{:.6e}", value)) == value;
    };
    return error <= 0 || (error <= 1e-4 * std::abs(time) && is_short(before) && is_short(time));
  }

  double number(const Cells& row, size_t column, int line) const {
    const auto value = table_.number_in(row, column);
    require(column < row.size() && !row[column].empty(), "line {} has nothing in column {}", line,
            column + 1);
    require(value.has_value(), "line {} has \"{}\" in column {}, which is not a finite number",
            line, row[column].substr(0, 40), column + 1);
    return *value;
  }

  void keep_time(double time, int line) {
    if (rows_ == 0) first_time_ = time;
    require(
        rows_ == 0 || follows(last_time_, time),
        "line {}: the samples are not evenly spaced: {} follows {}, and the usual step is {:.6g}",
        line, time, last_time_, step_);
    last_time_ = time;
    if (unit_ > 0 && time > first_time_ && rows_ >= std::ssize(table_.rows))
      sample_rate = static_cast<double>(rows_) / (unit_ * (time - first_time_));
  }

  int64_t read_elements(std::byte* into, int64_t elements) override {
    auto* const numbers = reinterpret_cast<double*>(into);
    int64_t done = 0;
    for (refill(); done < elements * parts_ && !text_.empty(); refill()) {
      const int line = line_;
      const Cells row = table_.take_row(text_, line_);
      require(!text_.empty() || !file_, "line {} is longer than 1 MiB", line);
      if (row.empty()) continue;
      const size_t past = table_.columns.back() + 1;
      require(!table_.number_in(row, past), "line {} has more numbers than the others", line);
      if (clock_) keep_time(number(row, *clock_, line), line);
      for (const size_t column : picked_) numbers[done++] = number(row, column, line);
      ++rows_;
    }
    return done / parts_;
  }

  std::ifstream file_;
  std::string buffer_;
  std::string_view text_;  // What is still to be read of it.
  Table table_;
  int line_ = 1, parts_ = 1;
  std::vector<size_t> picked_;
  std::optional<size_t> clock_;
  double step_ = 0, unit_ = 0, first_time_ = 0, last_time_ = 0;
  int64_t rows_ = 0;
};

}  // namespace

std::unique_ptr<Recording> open_columns(const std::filesystem::path& path, const Reading& reading) {
  std::ifstream file = open_input(path);
  return naming(path.string(),
                [&] { return std::make_unique<ColumnFile>(std::move(file), reading); });
}

}  // namespace undula::io
