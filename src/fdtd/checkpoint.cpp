#include "fdtd/checkpoint.hpp"

#include <unistd.h>

#include <cstring>

#include "core/atomic_file.hpp"
#include "core/error.hpp"
#include "fdtd/digest.hpp"

namespace undula::fdtd {
namespace {

namespace fs = std::filesystem;

struct Header {
  std::array<char, 16> name{"undula fdtd run"};
  std::int64_t version = 1;
  std::uint64_t digest = 0;
  std::int64_t journal_bytes = 0;
};

fs::path journal_of(fs::path checkpoint) { return checkpoint += ".results"; }

void keep(Archive& archive, Dataset& dataset) {
  archive.list(dataset.path);
  archive.list(dataset.unit);
  archive.list(dataset.shape);
  dataset.axes.resize(archive.count(dataset.axes.size(), 1));
  for (std::string& axis : dataset.axes) archive.list(axis);
  std::array<char, 2> form{dataset.is_complex, static_cast<char>(dataset.numbers.index())};
  archive.number(form);
  dataset.is_complex = form[0] != 0;
  if (archive.reads() && form[1] != 0) dataset.numbers = std::vector<float>();
  std::visit([&](auto& numbers) { archive.list(numbers); }, dataset.numbers);
}

void check_written(bool succeeded, const fs::path& path) {
  if (!succeeded) fail(ErrorKind::io, "cannot write {}: {}", path.string(), std::strerror(errno));
}

}  // namespace

Checkpoint::Checkpoint(fs::path path, const Scene& scene, Sink& sink, Ranks& ranks)
    : path_(std::move(path)),
      scene_(scene),
      sink_(sink),
      is_open_(!path_.empty()),
      writes_(ranks.rank == 0) {
  if (!is_open_) return;
  if (!ranks.any(writes_ && fs::exists(path_))) {
    if (writes_) const AtomicFile trial(path_);  // Better to hear now that it cannot be written.
    return;
  }
  Header header;
  saved.emplace(path_).number(header);
  if (header.name != Header().name) saved->refuse("is of another kind");
  if (header.version != Header().version) saved->refuse("is from a later release");
  if (header.digest != scene_digest()) saved->refuse("is of a different scene");
  if (writes_) replay(header.journal_bytes);
}

std::uint64_t Checkpoint::scene_digest() {
  if (!digest_) digest_ = digest(scene_);
  return *digest_;
}

void Checkpoint::replay(std::int64_t bytes) {
  journal_bytes_ = bytes;
  if (bytes == 0) return;
  for (Archive journal(journal_of(path_)); journal.position() < bytes;) {
    Dataset dataset;
    keep(journal, dataset);
    sink_.put(std::move(dataset));
  }
}

void Checkpoint::put(Dataset dataset) {
  if (!writes_) return;
  if (is_open_) {
    const fs::path path = journal_of(path_);
    if (!journal_) {
      journal_.reset(std::fopen(path.c_str(), "abe"));
      check_written(journal_ && ftruncate(fileno(journal_.get()), journal_bytes_) == 0, path);
    }
    Archive archive([&](std::string_view bytes) {
      check_written(
          bytes.empty() || std::fwrite(bytes.data(), bytes.size(), 1, journal_.get()) == 1, path);
      journal_bytes_ += std::ssize(bytes);
    });
    keep(archive, dataset);
  }
  sink_.put(std::move(dataset));
}

void Checkpoint::save(const std::function<void(Archive&)>& keep) {
  if (!is_open_) return;
  if (!writes_) {
    Archive nowhere([](std::string_view /*bytes*/) {});
    return keep(nowhere);
  }
  if (journal_)
    check_written(std::fflush(journal_.get()) == 0 && fsync(fileno(journal_.get())) == 0,
                  journal_of(path_));
  AtomicFile file(path_);
  Archive archive([&](std::string_view bytes) { file.write(bytes); });
  Header header{.digest = scene_digest(), .journal_bytes = journal_bytes_};
  archive.number(header);
  keep(archive);
  file.commit();
}

Checkpoint::~Checkpoint() {
  std::error_code ignored;
  if (journal_ && !fs::exists(path_, ignored)) fs::remove(journal_of(path_), ignored);
}

void remove_checkpoint(const fs::path& checkpoint) {
  if (checkpoint.empty()) return;
  fs::remove(checkpoint);
  fs::remove(journal_of(checkpoint));
}

}  // namespace undula::fdtd
