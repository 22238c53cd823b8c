#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace undula::io {

// Takes one record, as RFC 4180 has it, off the front of the text, and counts its lines. The cells
// are trimmed, and a line that starts with # has one empty cell.
std::vector<std::string> take_record(std::string_view& text, char separator, int& line);

struct CsvRow {
  int line;
  std::map<std::string, std::string> cells;  // By the column's name in lower case, and trimmed.
};

// Reads the rows below the first line that names all of `columns`, with whichever of comma,
// semicolon and tab that line uses. Empty rows and lines that start with # are passed over.
std::vector<CsvRow> read_csv(const std::filesystem::path& path,
                             const std::vector<std::string>& columns);

// Text as a cell, quoted where need be, that a spreadsheet will not take for a formula.
std::string csv_cell(const std::string& text);

std::string lower_case(std::string text);

}  // namespace undula::io
