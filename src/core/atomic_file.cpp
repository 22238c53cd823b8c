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

}  // namespace

AtomicFile::AtomicFile(fs::path path) : path_(std::move(path)) {
  attempt([&] {
    const fs::file_status status = fs::status(path_);
    const bool exists = fs::exists(status);
    if (exists && !fs::is_regular_file(status)) {
      file_.reset(std::fopen(path_.c_str(), "wbe"));
      return check(file_ != nullptr);
    }
    if (exists) check(access(path_.c_str(), W_OK) == 0);
    target_ = exists ? fs::canonical(path_) : path_;
    std::random_device random;
    temporary_ = target_.parent_path() / fmt::format(".undula-{:08x}{:08x}", random(), random());
    file_.reset(std::fopen(temporary_.c_str(), "wbxe"));
    check(file_ != nullptr);
    if (exists) fs::permissions(temporary_, status.permissions() | fs::perms::owner_write);
  });
}

AtomicFile::~AtomicFile() {
  std::error_code ignored;
  fs::remove(temporary_, ignored);
}

void AtomicFile::write(std::string_view bytes) {
  attempt([&] {
    check(bytes.empty() || std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size());
    if (temporary_.empty()) check(std::fflush(file_.get()) == 0);  // A reader may be waiting.
  });
}

void AtomicFile::rewind() {
  attempt([&] { check(std::fseek(file_.get(), 0, SEEK_SET) == 0); });
}

void AtomicFile::commit(Durability durability) {
  attempt([&] {
    check(std::fflush(file_.get()) == 0);
    if (temporary_.empty()) return;
    if (durability == Durability::synced) check(fsync(fileno(file_.get())) == 0);
    fs::rename(temporary_, target_);
    temporary_.clear();
  });
}

void AtomicFile::attempt(const std::function<void()>& work) {
  try {
    work();
  } catch (const std::system_error& error) {
    std::error_code ignored;
    fs::remove(temporary_, ignored);
    fail(ErrorKind::io, "cannot write {}: {}", path_.string(), error.code().message());
  }
}

void write_file(const fs::path& path, std::initializer_list<std::string_view> parts,
                Durability durability) {
  AtomicFile file(path);
  for (const std::string_view part : parts) file.write(part);
  file.commit(durability);
}

}  // namespace undula
