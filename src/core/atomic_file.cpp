#include "core/atomic_file.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>
#include <system_error>

#include "core/error.hpp"

namespace undula {
namespace {

namespace fs = std::filesystem;

void check(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

void write_parts(const fs::path& path, const char* mode,
                 std::initializer_list<std::string_view> parts, bool sync) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), mode),
                                                             &std::fclose);
  check(file != nullptr);
  for (const std::string_view part : parts) {
    check(part.empty() || std::fwrite(part.data(), 1, part.size(), file.get()) == part.size());
  }
  check(std::fflush(file.get()) == 0);
  if (sync) check(fsync(fileno(file.get())) == 0);
}

}  // namespace

void write_file(const fs::path& path, std::initializer_list<std::string_view> parts,
                Durability durability) {
  fs::path temporary;
  try {
    const fs::file_status status = fs::status(path);
    const bool exists = fs::exists(status);
    if (exists && !fs::is_regular_file(status)) return write_parts(path, "wbe", parts, false);
    if (exists) check(access(path.c_str(), W_OK) == 0);
    const fs::path target = exists ? fs::canonical(path) : path;
    std::random_device random;
    temporary = target.parent_path() / fmt::format(".undula-{:08x}{:08x}", random(), random());
    write_parts(temporary, "wbxe", {}, false);
    if (exists) fs::permissions(temporary, status.permissions() | fs::perms::owner_write);
    write_parts(temporary, "abe", parts, durability == Durability::synced);
    fs::rename(temporary, target);
  } catch (const std::system_error& error) {
    std::error_code ignored;
    fs::remove(temporary, ignored);
    fail(ErrorKind::io, "cannot write {}: {}", path.string(), error.code().message());
  }
}

}  // namespace undula
