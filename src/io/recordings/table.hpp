#pragma once

#include <optional>
#include <string>
#include <vector>

namespace undula::io {

using Cells = std::vector<std::string>;

// How a spreadsheet or an instrument has laid out columns of numbers, as the start of its text
// shows.
struct Table {
  // A `given` decimal mark of 0 is to be found out, unless the user has picked columns.
  Table(std::string_view start, char given, bool has_picked);

  Cells take_row(std::string_view& text, int& line) const;
  std::optional<double> number_in(const Cells& row, std::size_t column) const;

  char separator = ',', decimal = '.';
  std::vector<std::size_t> columns;  // Those with numbers.
  std::vector<Cells> heading;        // The rows above the numbers.
  std::vector<Cells> rows;           // The first that have numbers.
  std::size_t heading_bytes = 0;
  int first_line = 1;

 private:
  using Score = std::pair<std::size_t, std::size_t>;  // What looks like numbers, and what is.

  static bool is_comment(std::string_view text);
  Score survey(std::string_view text);
  bool is_data(const Cells& row) const;
  void settle_commas(std::string_view text, bool has_picked);

  Cells heading_comment_;
};

}  // namespace undula::io
