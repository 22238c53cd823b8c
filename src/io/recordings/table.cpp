#include "io/recordings/table.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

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

}  // namespace

Cells Table::take_row(std::string_view& text, int& line) const {
  Cells cells = take_record(text, separator, line);
  if (separator == ' ') std::erase(cells, "");
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

std::optional<double> Table::number_in(const Cells& row, size_t column) const {
  if (column >= row.size() || row[column].find(decimal == '.' ? ',' : '.') != std::string::npos)
    return std::nullopt;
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

// The columns are those that most often have numbers together. Gives how many numbers that makes.
size_t Table::survey(std::string_view text) {
  const size_t size = text.size();
  std::vector<Cells> all;
  std::vector<std::pair<size_t, int>> starts;
  std::map<std::vector<size_t>, size_t> patterns;
  for (int line = 1; !text.empty() && all.size() < kRowsSurveyed;) {
    const std::pair start{size - text.size(), line};
    Cells row = take_row(text, line);
    if (row.empty()) continue;
    std::vector<size_t> pattern;
    for (size_t column = 0; column < row.size(); ++column) {
      if (number_in(row, column)) pattern.push_back(column);
    }
    if (!pattern.empty()) ++patterns[pattern];
    all.push_back(std::move(row));
    starts.push_back(start);
  }
  if (patterns.empty()) return 0;
  const auto best = std::ranges::max_element(patterns, {}, [](const auto& entry) {
    return std::pair{entry.second, entry.first.size()};
  });
  columns = best->first;
  // A row whose first column has a number is no heading, whatever is wrong with the rest of it.
  size_t first = 0;
  while (!number_in(all[first], columns[0])) ++first;
  std::tie(heading_bytes, first_line) = starts[first];
  heading.assign(all.begin(), all.begin() + static_cast<long>(first));
  rows.assign(all.begin() + static_cast<long>(first), all.end());
  return best->second * columns.size();
}

Table::Table(std::string_view start, char given, bool has_picked) {
  std::pair<char, char> best{};
  size_t most = 0;
  for (const char tried : {';', '\t', ',', ' '}) {
    for (const char mark : {'.', ','}) {
      separator = tried;
      decimal = mark;
      const size_t numbers = tried == mark || (given != 0 && given != mark) ? 0 : survey(start);
      if (numbers > most) std::tie(best, most) = std::pair{std::pair{tried, mark}, numbers};
    }
  }
  require(most > 0, "it has no columns of numbers");
  std::tie(separator, decimal) = best;
  survey(start);
  if (given == 0) settle_commas(start, has_picked);
}

void Table::settle_commas(std::string_view text, bool has_picked) {
  const auto all_rows = [&](const auto& holds) { return std::ranges::all_of(rows, holds); };
  for (const size_t column : columns) {
    const auto is_whole = [&](const Cells& row) {
      return column >= row.size() || row[column].find(decimal) == std::string::npos;
    };
    const bool is_unclear =
        decimal == ',' && !all_rows(is_whole) &&
        !std::ranges::all_of(rows, [&](const Cells& row) { return !is_whole(row); }) &&
        all_rows(
            [&](const Cells& row) { return is_whole(row) || may_be_grouped(row[column], ','); });
    require(!is_unclear,
            "the commas in column {} may mark thousands or decimals; save it without thousands, or "
            "give --decimal ,",
            column + 1);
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
