#include "commands.hpp"

int main(int count, char** arguments) {
  return undula::cli::run_program(count, arguments, undula::cli::run_command);
}
