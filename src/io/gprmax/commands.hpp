#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/error.hpp"

// The input files of gprMax 3.
namespace undula::io::gprmax {

// One line,  #name: words.
struct Command {
  std::string name, rest;
  std::vector<std::string> words;
  std::string origin;
  std::filesystem::path folder;

  template <class... Args>
  void require(bool condition, fmt::format_string<Args...> message, Args&&... args) const {
    if (!condition)
      fail(ErrorKind::invalid_input, "{}: #{} {}", origin, name,
           fmt::format(message, std::forward<Args>(args)...));
  }

  void require_words(std::initializer_list<std::size_t> counts) const;
  double number(std::size_t i) const;
  std::int64_t count(std::size_t i) const;
  // Whether it is written without a point or an exponent, which gprMax takes for a count of steps.
  bool is_count(std::size_t i) const;
  int choice(std::size_t i, const std::vector<std::string>& choices) const;
  int axis(std::size_t i) const { return choice(i, {"x", "y", "z"}); }
};

// With those of the files that it includes. Commands that cannot be run are refused here.
std::vector<Command> read_commands(const std::filesystem::path& path);

// The words of each line that has any.
std::vector<std::vector<std::string>> words_of(const std::string& text);

}  // namespace undula::io::gprmax
