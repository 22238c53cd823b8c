#pragma once

#include <filesystem>
#include <fstream>
#include <functional>
#include <span>
#include <undula/ranks.hpp>
#include <vector>

namespace undula::fdtd {

// A stream of blocks, each with its length and a checksum. The same calls write it and read it.
class Archive {
 public:
  using Write = std::function<void(std::string_view)>;
  explicit Archive(Write write) : write_(std::move(write)) {}
  explicit Archive(const std::filesystem::path& path);

  bool reads() const { return !write_; }
  std::int64_t position() { return in_.tellg(); }

  template <class T>
  void number(T& value) {
    block(std::as_writable_bytes(std::span(&value, 1)));
  }
  template <class T>
  void fixed(std::span<T> items) {
    block(std::as_writable_bytes(items));
  }
  // For a vector or a string.
  template <class List>
  void list(List& items) {
    items.resize(count(items.size(), sizeof items[0]));
    fixed(std::span(items));
  }
  // How many items of at least this size follow.
  std::size_t count(std::size_t items, std::size_t item_bytes);
  // An array of which each rank owns a run, between halos. `ends` tells where this rank's first
  // halo, its run and its second halo end, in bytes. What is stored does not depend on the ranks.
  // Rank 0 writes it, and each reads what it needs.
  void spread(Ranks& ranks, const Device& device, DevicePointer start,
              std::array<std::int64_t, 3> ends);

  [[noreturn]] void refuse(std::string_view cause) const;

 private:
  void block(std::span<std::byte> bytes);

  Write write_;
  std::filesystem::path path_;
  std::ifstream in_;
};

}  // namespace undula::fdtd
