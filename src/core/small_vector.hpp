#pragma once

#include <algorithm>
#include <array>
#include <compare>
#include <cstdint>
#include <span>
#include <vector>

namespace undula {

// A list of integers that needs no allocation while it is short. Planning copies thousands.
class SmallVector {
 public:
  SmallVector() = default;
  explicit SmallVector(size_t size) { resize(size); }
  explicit SmallVector(std::span<const std::int64_t> values) : SmallVector(values.size()) {
    std::copy(values.begin(), values.end(), begin());
  }

  size_t size() const { return size_; }
  std::int64_t* begin() { return size_ <= kInside ? inside_.data() : outside_.data(); }
  const std::int64_t* begin() const { return size_ <= kInside ? inside_.data() : outside_.data(); }
  std::int64_t* end() { return begin() + size_; }
  const std::int64_t* end() const { return begin() + size_; }
  std::int64_t& operator[](size_t i) { return begin()[i]; }
  std::int64_t operator[](size_t i) const { return begin()[i]; }
  std::int64_t back() const { return end()[-1]; }

  void resize(size_t size) {
    if (size > kInside) {
      if (size_ <= kInside) outside_.assign(inside_.begin(), inside_.begin() + size_);
      inside_ = {};
      outside_.resize(size);
    } else {
      if (size_ > kInside) std::copy_n(outside_.begin(), size, inside_.begin());
      std::fill(inside_.begin() + size, inside_.end(), 0);
      outside_.clear();
    }
    size_ = size;
  }

  void insert(size_t position, std::int64_t value) {
    resize(size_ + 1);
    std::copy_backward(begin() + position, end() - 1, end());
    begin()[position] = value;
  }

  auto operator<=>(const SmallVector&) const = default;

 private:
  static constexpr size_t kInside = 5;
  size_t size_ = 0;
  std::array<std::int64_t, kInside> inside_{};  // Zero where they are not in use.
  std::vector<std::int64_t> outside_;
};

}  // namespace undula
