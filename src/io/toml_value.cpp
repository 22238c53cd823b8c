#include "io/toml_value.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <numeric>
#include <sstream>

#include "core/units.hpp"
#include "io/csv.hpp"

namespace undula::io {
namespace {

const toml::node& node_of(const void* node) { return *static_cast<const toml::node*>(node); }

std::vector<std::string> words(std::string_view text) {
  std::istringstream stream{std::string(text)};
  return {std::istream_iterator<std::string>(stream), {}};
}

// Levenshtein's.
size_t distance(const std::string& a, const std::string& b) {
  std::vector<size_t> row(b.size() + 1);
  std::ranges::iota(row, 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j)
      diagonal = std::exchange(
          row[j], std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter == b[j - 1] ? 0 : 1)}));
  }
  return row.back();
}

std::string advice(const std::string& given, const std::vector<std::string>& known) {
  const std::string lower = lower_case(given.substr(0, 100));
  const std::string& nearest = *std::ranges::min_element(
      known, {}, [&](const std::string& one) { return distance(lower, one); });
  if (3 * distance(lower, nearest) <= nearest.size())
    return fmt::format("did you mean \"{}\"?", nearest);
  return fmt::format("the choices are {}", fmt::join(known, ", "));
}

}  // namespace

struct TomlValue::Document {
  toml::table root;
  std::string file;
};

TomlValue TomlValue::parse(std::string_view text, const std::string& file) {
  // The parser follows dotted keys by recursion, with no limit of its own.
  constexpr size_t kMostDots = 64;
  for (size_t i = 0, dots = 0; i < text.size(); ++i) {
    dots = text[i] == '.' ? dots + 1 : !std::string_view("\n,=#").contains(text[i]) ? dots : 0;
    if (text[i] == '#') i = std::min(text.find('\n', i), text.size());
    undula::require(dots <= kMostDots, "{}:{}: a key is more than {} levels deep", file,
                    1 + std::count(text.begin(), text.begin() + (dots > kMostDots ? i : 0), '\n'),
                    kMostDots);
  }
  TomlValue value;
  try {
    value.document_ = std::make_shared<Document>(Document{toml::parse(text), file});
  } catch (const toml::parse_error& error) {
    fail(ErrorKind::invalid_input, "{}:{}: {}", file, error.source().begin.line,
         error.description());
  }
  value.node_ = static_cast<const toml::node*>(&value.document_->root);
  return value;
}

bool TomlValue::is_list() const { return *this && node_of(node_).is_array(); }
bool TomlValue::is_table() const { return *this && node_of(node_).is_table(); }
bool TomlValue::is_text() const { return *this && node_of(node_).is_string(); }

TomlValue TomlValue::child(const void* node, const std::string& step) const {
  TomlValue value = *this;
  value.node_ = node;
  value.path_ += path_.empty() || step.starts_with('[') ? step : "." + step;
  if (node != nullptr) value.line_ = node_of(node).source().begin.line;
  return value;
}

std::string TomlValue::origin() const {
  return document_->file.empty() ? path_ : fmt::format("{}:{}", document_->file, line_);
}

void TomlValue::refuse(const std::string& cause) const {
  const std::string place = document_->file.empty() ? "" : origin() + ": ";
  fail(ErrorKind::invalid_input, "{}{}{}{}", place, path_, path_.empty() ? "" : " ", cause);
}

void TomlValue::require_present(bool has_type, std::string_view wanted) const {
  require(node_ != nullptr, "is missing");
  require(has_type, "should be {}", wanted);
}

const TomlValue& TomlValue::allow(std::string_view keys) const {
  const std::vector<std::string> known = words(keys);
  for (const auto& [key, value] : entries())
    value.require(std::ranges::contains(known, key), "is an unknown key; {}",
                  std::ranges::contains(known, key) ? "" : advice(key, known));
  return *this;
}

TomlValue TomlValue::operator[](std::string_view key) const {
  if (*this) require_present(is_table(), "a table");
  return child(*this ? node_of(node_).as_table()->get(key) : nullptr, std::string(key));
}

std::vector<std::pair<std::string, TomlValue>> TomlValue::entries() const {
  std::vector<std::pair<std::string, TomlValue>> all;
  if (!*this) return all;
  require_present(is_table(), "a table");
  for (const auto& [key, node] : *node_of(node_).as_table())
    all.emplace_back(key.str(), child(&node, std::string(key.str())));
  return all;
}

std::vector<TomlValue> TomlValue::items() const {
  if (!is_list()) return *this ? std::vector{*this} : std::vector<TomlValue>();
  std::vector<TomlValue> all;
  for (const toml::node& node : *node_of(node_).as_array())
    all.push_back(child(&node, fmt::format("[{}]", all.size())));
  return all;
}

std::vector<TomlValue> TomlValue::each_of(std::size_t count) const {
  if (!is_list()) return std::vector(count, *this);
  std::vector<TomlValue> all = items();
  require(all.size() == count, "should have {} values, not {}", count, all.size());
  return all;
}

std::string TomlValue::text() const {
  require_present(is_text(), "text in quotes");
  return node_of(node_).as_string()->get();
}

bool TomlValue::truth() const {
  require_present(*this && node_of(node_).is_boolean(), "true or false");
  return node_of(node_).as_boolean()->get();
}

std::int64_t TomlValue::integer(std::int64_t low, std::int64_t high) const {
  const double number = quantity();
  require(number == std::floor(number) && static_cast<double>(low) <= number &&
              number <= static_cast<double>(high),
          "should be a whole number from {} to {}", low, high);
  return static_cast<std::int64_t>(number);
}

double TomlValue::quantity(std::string_view unit, double bare) const {
  require_present(
      is_text() || (*this && node_of(node_).is_number()),
      unit.empty() ? "a number" : fmt::format("a number, or text such as \"2 {}\"", unit));
  if (!is_text()) {
    const toml::node& node = node_of(node_);
    const double number = node.is_integer() ? static_cast<double>(node.as_integer()->get())
                                            : node.as_floating_point()->get();
    require(!std::isnan(number), "is not a number");
    return number * bare;
  }
  try {
    return parse_quantity(text(), unit, bare);
  } catch (const Error& error) {
    refuse(fmt::format("= {}", error.what()));
  }
}

int TomlValue::choice(std::string_view choices) const {
  const std::vector<std::string> known = words(choices);
  const auto found = std::ranges::find(known, lower_case(text()));
  if (found == known.end())
    refuse(fmt::format("cannot be \"{}\"; {}", text(), advice(text(), known)));
  return static_cast<int>(found - known.begin());
}

}  // namespace undula::io
