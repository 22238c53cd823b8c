#pragma once

#include <cstdio>
#include <optional>
#include <undula/fdtd.hpp>

#include "fdtd/archive.hpp"

namespace undula::fdtd {

// Saves a run and takes it up again. As a sink it passes results on, and keeps those that come
// before the end in a second file, so that a resumed run can give them again.
class Checkpoint final : public Sink {
 public:
  // With an empty path it only passes results on. Of several ranks, the first does the writing.
  Checkpoint(std::filesystem::path path, const Scene& scene, Sink& sink, Ranks& ranks);

  ~Checkpoint() override;

  // What is left of the file that was there, for the calls that `save` made.
  std::optional<Archive> saved;

  void put(Dataset dataset) override;
  void save(const std::function<void(Archive&)>& keep);
  // No checkpoint will follow.
  void close() { is_open_ = false; }

 private:
  void replay(std::int64_t bytes);
  std::uint64_t scene_digest();

  std::filesystem::path path_;
  const Scene& scene_;
  Sink& sink_;
  bool is_open_, writes_;
  std::optional<std::uint64_t> digest_;
  std::int64_t journal_bytes_ = 0;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> journal_{nullptr, &std::fclose};
};

}  // namespace undula::fdtd
