#include "fdtd/archive.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "core/error.hpp"
#include "core/fingerprint.hpp"
#include "runtime/driver.hpp"

namespace undula::fdtd {
namespace {

constexpr std::int64_t kHeaderBytes = 16;  // Of a block.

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

void Archive::spread(Ranks& ranks, const Device& device, DevicePointer start,
                     std::array<std::int64_t, 3> ends) {
  constexpr std::int64_t kPiece = 16 << 20;
  std::vector<std::int64_t> cuts{0};
  for (const std::int64_t bytes : ranks.listed(ends[1] - ends[0]))
    cuts.push_back(cuts.back() + bytes);
  const std::int64_t origin = cuts[ranks.rank] - ends[0];
  std::vector<std::byte> piece;
  for (std::int64_t done = 0; done < cuts.back(); done += kPiece) {
    piece.resize(std::min(kPiece, cuts.back() - done));
    const auto part = [&](std::int64_t first, std::int64_t end) {
      const auto within = [&](std::int64_t place) {
        return std::clamp<std::int64_t>(place - done, 0, std::ssize(piece));
      };
      return std::span(piece).subspan(within(first), within(end) - within(first));
    };
    const std::span own =
        reads() ? part(origin, origin + ends[2]) : part(cuts[ranks.rank], cuts[ranks.rank + 1]);
    const DevicePointer there = start + (done + (own.data() - piece.data()) - origin);
    if (reads() && own.empty()) {
      in_.seekg(kHeaderBytes + std::ssize(piece), std::ios::cur);
    } else if (reads()) {
      block(piece);
      device.driver().upload(there, own, nullptr);
    } else {
      if (!own.empty()) device.driver().download(own, there, nullptr);
      for (int peer = 1; peer < ranks.size; ++peer) {
        const std::span theirs = part(cuts[peer], cuts[peer + 1]);
        if (theirs.empty()) continue;
        if (ranks.rank == 0) ranks.post({}, {{{peer, theirs.data(), std::ssize(theirs)}}});
        if (ranks.rank == peer) ranks.post({{{0, own.data(), std::ssize(own)}}}, {});
      }
      ranks.wait();
      if (ranks.rank == 0) block(piece);
    }
  }
}

}  // namespace undula::fdtd
