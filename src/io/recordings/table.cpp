#include "io/recordings/table.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <map>
#include <regex>
#include <span>

#include "core/error.hpp"
#include "io/csv.hpp"

namespace undula::io {
namespace {

constexpr size_t kRowsSurveyed = 2000;

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == text.npos;
}

// As 1,234 is, with a comma for the mark.
bool may_be_grouped(const std::string& cell, char mark) {
  const size_t first = cell.find_first_not_of("+-");
  const size_t place = cell.find(mark);
  return place != cell.npos && place + 4 == cell.size() && place > first && place - first <= 3 &&
         cell[first] != '0' && is_digits(std::string_view(cell).substr(place + 1));
}

// As 1,234.5 and 1 234 are.
bool has_thousands(const std::string& cell) {
  static const std::regex kGrouped("[+-]?\\d{1,3}(([,.' ]|\u00a0|\u202f)\\d{3})+([.,]\\d+)?");
  return cell.size() < 40 && std::regex_match(cell, kGrouped);
}

// What stands for a number that is missing or spoilt, unlike a name.
bool is_lost_number(const std::string& cell) {
  static const std::regex kLost("|-+|[+-]?(nan|inf|infinity)|n/?a|null|#.*", std::regex::icase);
  return cell.size() < 40 && std::regex_match(cell, kLost);
}

}  // namespace

// A spreadsheet's errors, such as #N/A, are no comments.
bool Table::is_comment(std::string_view text) {
  constexpr std::array kErrors{"#N/A",  "#DIV/0!", "#VALUE!", "#REF!",
                               "#NUM!", "#NAME?",  "#NULL!",  "#NV"};
  return text.starts_with('#') &&
         std::ranges::none_of(kErrors, [&](const char* error) { return text.starts_with(error); });
}

Cells Table::take_row(std::string_view& text, int& line) const {
  const bool is_error = text.starts_with('#') && !is_comment(text);
  if (is_error) text.remove_prefix(1);
  Cells cells = take_record(text, separator, line);
  if (is_error) cells[0].insert(0, "#");
  if (separator == ' ') std::erase(cells, "");
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

std::optional<double> Table::number_in(const Cells& row, size_t column) const {
  if (column >= row.size() || row[column].contains(decimal == '.' ? ',' : '.')) return std::nullopt;
  std::string changed;
  std::string_view text = row[column];
  if (decimal == ',') {
    std::ranges::replace(changed = text, ',', '.');
    text = changed;
  }
  if (text.starts_with('+')) text.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() && std::isfinite(number)
             ? std::optional(number)
             : std::nullopt;
}

// The columns are those that most often have numbers together.
Table::Score Table::survey(std::string_view text) {
  const size_t size = text.size();
  std::vector<Cells> all;
  std::vector<std::pair<size_t, int>> starts;
  std::map<std::vector<size_t>, size_t> patterns;
  size_t numbers = 0;
  for (int line = 1; !text.empty() && all.size() < kRowsSurveyed;) {
    const std::pair start{size - text.size(), line};
    // Above the numbers, a comment may name the columns.
    if (std::string_view names = text.substr(1); is_comment(text) && patterns.empty()) {
      int unused = 0;
      heading_comment_ = take_row(names, unused);
    }
    Cells row = take_row(text, line);
    if (row.empty()) continue;
    std::vector<size_t> pattern;
    for (size_t column = 0; column < row.size(); ++column) {
      const bool is_number = number_in(row, column).has_value();
      numbers += is_number ? 1 : 0;
      if (is_number || has_thousands(row[column])) pattern.push_back(column);
    }
    if (!pattern.empty()) ++patterns[pattern];
    all.push_back(std::move(row));
    starts.push_back(start);
  }
  if (patterns.empty()) return {};
  const auto best = std::ranges::max_element(
      patterns, {}, [](const auto& entry) { return std::pair{entry.second, entry.first.size()}; });
  columns = best->first;
  const auto first = std::ranges::find_if(all, [&](const Cells& row) { return is_data(row); });
  std::tie(heading_bytes, first_line) = starts.at(first - all.begin());
  heading.assign(all.begin(), first);
  rows.assign(first, all.end());
  if (heading.empty() && heading_comment_.size() == columns.back() + 1 &&
      !is_data(heading_comment_))
    heading = {heading_comment_};
  return {best->second * columns.size(), numbers};
}

// A first row that is spoilt must not pass for a heading. One such as "x-axis,1,2" is one.
bool Table::is_data(const Cells& row) const {
  if (columns[0] >= row.size()) return false;
  const std::string& first = row[columns[0]];
  if (number_in(row, columns[0]) || has_thousands(first)) return true;
  const auto others = std::span(columns).subspan(1);
  if (!std::ranges::all_of(others,
                           [&](size_t column) { return number_in(row, column).has_value(); }))
    return false;
  if (others.empty()) return !first.empty() && is_lost_number(first);
  const bool has_fractions =
      std::ranges::any_of(others, [&](size_t column) { return !is_digits(row[column]); });
  const bool has_digits = std::ranges::any_of(
      first, [](char letter) { return letter < 0 || std::isdigit(letter) != 0; });
  return (is_lost_number(first) && (!first.empty() || has_fractions)) ||
         (has_fractions && has_digits);
}

Table::Table(std::string_view start, char given, bool has_picked) {
  std::pair<char, char> best{};
  Score most{};
  for (const char tried : {';', '\t', ',', ' '}) {
    for (const char mark : {'.', ','}) {
      separator = tried;
      decimal = mark;
      const Score score = tried == mark || (given != 0 && given != mark) ? Score() : survey(start);
      if (score > most) std::tie(best, most) = std::pair{std::pair{tried, mark}, score};
    }
    // Commas and spaces do not part what a semicolon or a tab already does.
    std::tie(separator, decimal) = best;
    if (most.first > 0 && survey(start) == most && rows.front().size() > 1) break;
  }
  require(most.first > 0, "it has no columns of numbers");
  std::tie(separator, decimal) = best;
  survey(start);
  if (given == 0) settle_commas(start, has_picked);
}

void Table::settle_commas(std::string_view text, bool has_picked) {
  const auto all_rows = [&](const auto& holds) { return std::ranges::all_of(rows, holds); };
  for (const size_t column : columns) {
    const auto is_whole = [&](const Cells& row) {
      return column >= row.size() || !row[column].contains(decimal);
    };
    const bool is_unclear =
        (decimal == ',' || separator == ';') && !all_rows(is_whole) &&
        !std::ranges::all_of(rows, [&](const Cells& row) { return !is_whole(row); }) &&
        all_rows([&](const Cells& row) {
          return is_whole(row) || may_be_grouped(row[column], decimal);
        });
    require(!is_unclear,
            "in column {0}, \"{1}\" may mark thousands or decimals; save it without thousands, or "
            "give --decimal {1}",
            column + 1, decimal);
  }
  const auto may_be_one = [](const Cells& row) {
    return row.size() == 1 ||
           (row.size() == 2 && row[0].find_first_of(".eE") == std::string::npos &&
            is_digits(std::string_view(row[1]).substr(0, row[1].find_first_of("eE"))));
  };
  if (separator != ',' || columns.size() != 2 || has_picked || !all_rows(may_be_one) ||
      (!heading.empty() && heading.back().size() > 1))
    return;
  const bool has_leading_zero = !all_rows(
      [](const Cells& row) { return row.size() == 1 || row[1].size() == 1 || row[1][0] != '0'; });
  bool counts = true;
  for (size_t i = 1; i < rows.size(); ++i)
    counts =
        counts && number_in(rows[i], 0) == number_in(rows[0], 0).value() + static_cast<double>(i);
  if (counts && !has_leading_zero) return;
  require(has_leading_zero,
          "line {} may be two whole numbers or one with a decimal comma; give --decimal . or "
          "--decimal ,",
          first_line);
  separator = ';';
  decimal = ',';
  survey(text);
}

}  // namespace undula::io
