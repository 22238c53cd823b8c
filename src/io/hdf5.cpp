#include "io/hdf5.hpp"

#include <hdf5.h>
#include <hdf5_hl.h>

#include <cerrno>
#include <mutex>
#include <optional>
#include <set>
#include <system_error>
#include <utility>

#include "core/atomic_file.hpp"
#include "core/error.hpp"

namespace undula::io {
namespace {

// The library may have been built without locks of its own.
std::recursive_mutex library_mutex;

// Holds the library, and keeps it from printing its errors.
class Turn {
 public:
  Turn() : lock_(library_mutex) {
    // After a failed write, closing the file again at exit would crash.
    H5dont_atexit();
    H5Eget_auto2(H5E_DEFAULT, &printer_, &data_);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    errno = 0;
  }
  ~Turn() { H5Eset_auto2(H5E_DEFAULT, printer_, data_); }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

 private:
  std::lock_guard<std::recursive_mutex> lock_;
  H5E_auto2_t printer_ = nullptr;
  void* data_ = nullptr;
};

class Id {
 public:
  explicit Id(hid_t id) : id_(id) {}
  ~Id() { release(); }
  Id(const Id&) = delete;
  Id& operator=(const Id&) = delete;

  operator hid_t() const { return id_; }
  int release() { return id_ < 0 ? 0 : H5Idec_ref(std::exchange(id_, -1)); }

 private:
  hid_t id_;
};

}  // namespace

struct Hdf5File::Open {
  explicit Open(const std::filesystem::path& name)
      : path(name), atomic(name), file(create()), links(H5Pcreate(H5P_LINK_CREATE)) {
    H5Pset_create_intermediate_group(links, 1);
    H5Pset_char_encoding(links, H5T_CSET_UTF8);
  }

  hid_t create() const {
    require(!atomic.temporary().empty(), "cannot write {}: HDF5 needs a regular file",
            path.string());
    const Id access(H5Pcreate(H5P_FILE_ACCESS));
    // Nobody else knows the file's name yet, and some file systems have no locks.
    H5Pset_file_locking(access, false, true);
    return checked(H5Fcreate(atomic.temporary().c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access));
  }

  hid_t checked(hid_t status) const {
    if (status < 0)
      fail(ErrorKind::io, "cannot write {}: {}", path.string(),
           errno != 0 ? std::generic_category().message(errno) : "HDF5 failed");
    return status;
  }

  // One that may grow is stored in chunks.
  hid_t create_set(const Dataset& dataset, const std::vector<hsize_t>& shape, hid_t type) const {
    const auto rank = static_cast<int>(shape.size());
    const Id layout(H5Pcreate(H5P_DATASET_CREATE));
    H5Pset_obj_track_times(layout, false);
    std::vector<hsize_t> most = shape;
    if (rank > 0 && shape[0] == 1) {
      most[0] = H5S_UNLIMITED;
      std::vector<hsize_t> chunk = shape;
      hsize_t room = 1 << 22;
      for (int d = rank; d-- > 0;) {
        const hsize_t pieces = (shape[d] + room - 1) / room;
        room /= chunk[d] = (shape[d] + pieces - 1) / pieces;
      }
      H5Pset_chunk(layout, rank, chunk.data());
    }
    const Id space(H5Screate_simple(rank, shape.data(), most.data()));
    return checked(H5Dcreate2(file, dataset.path.c_str(), type, space, links, layout, H5P_DEFAULT));
  }

  std::filesystem::path path;
  AtomicFile atomic;
  Id file, links;
  std::map<std::string, hsize_t> lengths;  // Of the datasets' first axes.
  std::set<std::string> scales;
};

Hdf5File::Hdf5File(const std::filesystem::path& path) {
  const Turn turn;
  open_ = std::make_unique<Open>(path);
}

Hdf5File::~Hdf5File() {
  const Turn turn;
  open_.reset();
}

void Hdf5File::put(Dataset dataset) {
  const Turn turn;
  Open& open = *open_;
  const hid_t real = dataset.numbers.index() == 0 ? H5T_NATIVE_DOUBLE : H5T_NATIVE_FLOAT;
  const Id type(dataset.is_complex ? H5Tcreate(H5T_COMPOUND, 2 * H5Tget_size(real))
                                   : H5Tcopy(real));
  if (dataset.is_complex) {
    H5Tinsert(type, "r", 0, real);
    H5Tinsert(type, "i", H5Tget_size(real), real);
  }
  const std::vector<hsize_t> shape(dataset.shape.begin(), dataset.shape.end());
  const auto [length, is_new] = open.lengths.try_emplace(dataset.path, 0);
  Id set(is_new ? open.create_set(dataset, shape, type)
                : open.checked(H5Dopen2(open.file, dataset.path.c_str(), H5P_DEFAULT)));
  std::vector<hsize_t> whole = shape;
  std::vector<hsize_t> start(shape.size());
  if (!shape.empty()) whole[0] = length->second = (start[0] = length->second) + shape[0];
  if (!is_new) open.checked(H5Dset_extent(set, whole.data()));
  const Id in_file(H5Dget_space(set));
  const Id in_memory(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr));
  if (!is_new)
    H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start.data(), nullptr, shape.data(), nullptr);
  open.checked(std::visit(
      [&](const auto& numbers) {
        return H5Dwrite(set, type, in_memory, in_file, H5P_DEFAULT, numbers.data());
      },
      dataset.numbers));
  if (is_new && !dataset.unit.empty()) annotate(dataset.path, "units", dataset.unit);
  for (unsigned d = 0; is_new && d < dataset.axes.size(); ++d) {
    const std::string& axis = dataset.axes[d];
    if (axis.empty()) continue;
    const std::string name = axis.substr(axis.rfind('/') + 1);
    const Id scale(open.checked(H5Dopen2(open.file, axis.c_str(), H5P_DEFAULT)));
    if (open.scales.insert(axis).second) open.checked(H5DSset_scale(scale, name.c_str()));
    open.checked(H5DSattach_scale(set, scale, d));
    open.checked(H5DSset_label(set, d, name.c_str()));
  }
  open.checked(set.release());
}

void Hdf5File::annotate(const std::string& path, const std::string& name, const Attribute& value) {
  const Turn turn;
  const Open& open = *open_;
  const hid_t found = H5Oopen(open.file, path.c_str(), H5P_DEFAULT);
  const Id object(open.checked(
      found >= 0 ? found
                 : H5Gcreate2(open.file, path.c_str(), open.links, H5P_DEFAULT, H5P_DEFAULT)));
  const auto write = [&](hid_t type, const void* data, std::optional<hsize_t> count = {}) {
    const Id space(count ? H5Screate_simple(1, &*count, nullptr) : H5Screate(H5S_SCALAR));
    const Id attribute(
        open.checked(H5Acreate2(object, name.c_str(), type, space, H5P_DEFAULT, H5P_DEFAULT)));
    open.checked(H5Awrite(attribute, type, data));
  };
  std::visit(
      [&]<class T>(const T& held) {
        if constexpr (std::is_same_v<T, std::string>) {
          const Id text(H5Tcopy(H5T_C_S1));
          H5Tset_size(text, H5T_VARIABLE);
          H5Tset_cset(text, H5T_CSET_UTF8);
          const char* const start = held.c_str();
          write(text, static_cast<const void*>(&start));
        } else if constexpr (std::is_arithmetic_v<T>) {
          write(std::is_integral_v<T> ? H5T_NATIVE_INT64 : H5T_NATIVE_DOUBLE, &held);
        } else {
          write(std::is_integral_v<typename T::value_type> ? H5T_NATIVE_INT64 : H5T_NATIVE_DOUBLE,
                held.data(), held.size());
        }
      },
      value);
}

void Hdf5File::commit() {
  const Turn turn;
  open_->checked(open_->file.release());
  open_->atomic.commit();
}

}  // namespace undula::io
