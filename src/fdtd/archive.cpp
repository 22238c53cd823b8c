#include "fdtd/archive.hpp"

#include <array>
#include <bit>
#include <cstring>

#include "core/error.hpp"
#include "core/fingerprint.hpp"
#include "runtime/driver.hpp"

namespace undula::fdtd {
namespace {

// Eight bytes at a time, to keep up with a disk.
std::uint64_t checksum(std::string_view bytes) {
  std::uint64_t hash = 0;
  for (std::uint64_t word = 0; bytes.size() >= sizeof word; bytes.remove_prefix(sizeof word)) {
    std::memcpy(&word, bytes.data(), sizeof word);
    hash = std::rotl((hash ^ word) * 0x9e3779b97f4a7c15, 29);
  }
  return fingerprint(bytes, hash);
}

}  // namespace

Archive::Archive(const std::filesystem::path& path) : path_(path), in_(path, std::ios::binary) {
  if (!in_) refuse("cannot be read");
}

void Archive::refuse(std::string_view cause) const {
  fail(ErrorKind::invalid_input, "the checkpoint {} {}; remove it to start afresh", path_.string(),
       cause);
}

void Archive::block(std::span<std::byte> bytes) {
  char* const data = reinterpret_cast<char*>(bytes.data());
  std::array<std::uint64_t, 2> header{};
  if (!reads()) {
    header = {bytes.size(), checksum({data, bytes.size()})};
    write_({reinterpret_cast<const char*>(header.data()), sizeof header});
    return write_({data, bytes.size()});
  }
  in_.read(reinterpret_cast<char*>(header.data()), sizeof header);
  if (!in_ || header[0] != bytes.size() || !in_.read(data, std::ssize(bytes)) ||
      header[1] != checksum({data, bytes.size()}))
    refuse("is damaged or cut short");
}

std::size_t Archive::count(std::size_t items, std::size_t item_bytes) {
  std::uint64_t stored = items;
  number(stored);
  if (reads() && stored > std::filesystem::file_size(path_) / item_bytes)
    refuse("is damaged or cut short");
  return stored;
}

void Archive::on_device(const Device& device, DevicePointer start, std::int64_t bytes) {
  constexpr std::int64_t kPiece = 16 << 20;
  std::vector<std::byte> piece;
  for (std::int64_t done = 0; done < bytes; done += kPiece) {
    piece.resize(std::min(kPiece, bytes - done));
    if (!reads()) device.driver().download(piece, start + done, nullptr);
    block(piece);
    if (reads()) device.driver().upload(start + done, piece, nullptr);
  }
}

}  // namespace undula::fdtd
