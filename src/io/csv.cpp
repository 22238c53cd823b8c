#include "io/csv.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "io/input_file.hpp"

namespace undula::io {
namespace {

std::string trimmed(const std::string& text) {
  const size_t first = text.find_first_not_of(" \t");
  return first == std::string::npos ? ""
                                    : text.substr(first, text.find_last_not_of(" \t") - first + 1);
}

}  // namespace

std::vector<std::string> take_record(std::string_view& text, char separator, int& line) {
  std::vector<std::string> cells(1);
  bool quoted = false;
  const bool is_comment = text.starts_with('#');
  while (!text.empty()) {
    const char letter = text.front();
    text.remove_prefix(1);
    if (letter == '\r' && text.starts_with('\n')) continue;
    if (letter == '\n' || letter == '\r') {
      ++line;
      if (!quoted) break;
    }
    if (is_comment) continue;
    if (letter == '"' && quoted && text.starts_with('"')) {
      cells.back() += letter;
      text.remove_prefix(1);
    } else if (letter == '"' &&
               (quoted || cells.back().find_first_not_of(' ') == std::string::npos)) {
      quoted = !quoted;
    } else if (letter == separator && !quoted) {
      cells.emplace_back();
    } else {
      cells.back() += letter;
    }
  }
  std::transform(cells.begin(), cells.end(), cells.begin(), trimmed);
  return cells;
}

std::vector<CsvRow> read_csv(const std::filesystem::path& path,
                             const std::vector<std::string>& columns) {
  const std::string contents = read_text(path);
  for (const char separator : {',', ';', '\t'}) {
    std::string_view text = contents;
    std::vector<std::string> names;
    std::vector<CsvRow> rows;
    for (int next_line = 1; !text.empty();) {
      const int line = next_line;
      auto cells = take_record(text, separator, next_line);
      while (!cells.empty() && cells.back().empty()) cells.pop_back();
      if (names.empty()) {
        std::transform(cells.begin(), cells.end(), cells.begin(), lower_case);
        const auto is_named = [&](const auto& name) {
          return std::count(cells.begin(), cells.end(), name) > 0;
        };
        if (std::all_of(columns.begin(), columns.end(), is_named)) names = cells;
      } else if (!cells.empty()) {
        require(cells.size() <= names.size(), "{}:{}: {} cells stand under {} column names",
                path.string(), line, cells.size(), names.size());
        CsvRow& row = rows.emplace_back(CsvRow{line, {}});
        for (size_t i = 0; i < cells.size(); ++i) {
          require(row.cells.emplace(names[i], cells[i]).second || names[i].empty(),
                  "{}: two columns are named \"{}\"", path.string(), names[i]);
        }
      }
    }
    if (!names.empty()) return rows;
  }
  fail(ErrorKind::invalid_input, "{}: no line names the columns {}", path.string(),
       fmt::join(columns, ", "));
}

std::string csv_cell(const std::string& text) {
  const bool looks_like_formula = text.find_first_of("=+-@\t\r") == 0;
  if (!looks_like_formula && text.find_first_of(",;\"\n\r") == std::string::npos) return text;
  std::string cell = looks_like_formula ? "\"'" : "\"";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

std::string lower_case(std::string text) {
  for (char& letter : text) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return text;
}

}  // namespace undula::io
