#include "io/npy.hpp"

#include <fmt/format.h>

#include <charconv>

#include "core/integers.hpp"
#include "io/input_file.hpp"
#include "io/numbers.hpp"

namespace undula::io {
namespace {

NumberType type_named(const std::string& name) {
  const std::string bare = name.substr(name.find_first_of("<>|=") == 0 ? 1 : 0);
  require(bare != "f16" && bare != "c32",
          "it holds long doubles, which would lose digits; save it as float64 or complex128");
  const bool is_complex = bare == "c8" || bare == "c16";
  int bytes = 0;
  const char* const end = bare.data() + bare.size();
  const bool has_size = !bare.empty() && std::from_chars(bare.data() + 1, end, bytes).ptr == end;
  auto type = NumberType::of(is_complex ? 'f' : bare[0], is_complex ? bytes / 2 : bytes, is_complex,
                             name.starts_with('>'));
  require(has_size && type, "it holds values of type '{}', which are not numbers",
          name.substr(0, 40));
  if (type->kind != 'f') type->precision = Precision::float64;
  return *type;
}

class NpyFile final : public Recording {
 public:
  NpyFile(std::ifstream file, const std::filesystem::path& path)
      : file_(std::move(file)),
        header_(read_npy_header(file_)),
        type_(type_named(header_.type)),
        left_(checked_product(header_.shape)) {
    shape = header_.shape;
    fortran_order = header_.fortran_order;
    precision = type_.precision;
    is_complex = type_.is_complex;
    const int64_t needed = checked_multiply(left_, type_.element_bytes());
    // Checked before any memory is taken. A pipe has no size, and shows its end when it is read.
    std::error_code is_pipe;
    const auto present =
        static_cast<int64_t>(std::filesystem::file_size(path, is_pipe)) - file_.tellg();
    require(is_pipe || present >= needed,
            "the file is truncated: shape ({}) needs {} bytes of data, and there are {}",
            fmt::join(shape, ", "), needed, present);
  }

 private:
  int64_t read_elements(std::byte* into, int64_t elements) override {
    elements = std::min(elements, left_);
    require(type_.read(file_, into, elements) == elements * type_.element_bytes(),
            "the file is truncated: it ends before the array of shape ({})",
            fmt::join(header_.shape, ", "));
    left_ -= elements;
    require(left_ > 0 || file_.peek() == std::istream::traits_type::eof(),
            "more bytes follow the array of shape ({}); save one array to a file",
            fmt::join(header_.shape, ", "));
    return elements;
  }

  std::ifstream file_;
  NpyHeader header_;
  NumberType type_;
  int64_t left_;
};

}  // namespace

Array Array::allocate(std::vector<int64_t> shape, bool fortran_order, Precision precision,
                      bool is_complex) {
  const int64_t bytes = checked_multiply(
      checked_product(shape), is_complex ? complex_bytes(precision) : real_bytes(precision));
  return {std::move(shape), fortran_order, precision, is_complex, Buffer(Device("cpu"), bytes)};
}

std::vector<int64_t> Array::strides() const {
  std::vector<int64_t> result(shape.size());
  int64_t stride = 1;
  for (size_t i = 0; i < shape.size() && data.bytes() > 0; ++i) {
    const size_t d = fortran_order ? i : shape.size() - 1 - i;
    result[d] = stride;
    stride *= shape[d];
  }
  return result;
}

std::unique_ptr<Recording> open_npy(const std::filesystem::path& path) {
  std::ifstream file = open_input(path);
  auto recording =
      naming(path.string(), [&] { return std::make_unique<NpyFile>(std::move(file), path); });
  recording->name = path.string();
  return recording;
}

NpyWriter::NpyWriter(const std::filesystem::path& path, const std::vector<int64_t>& shape,
                     bool fortran_order, Precision precision, bool is_complex, bool is_bare)
    : file_(path),
      header_{is_complex ? fmt::format("<c{}", complex_bytes(precision))
                         : fmt::format("<f{}", real_bytes(precision)),
              fortran_order, shape},
      element_bytes_(is_complex ? complex_bytes(precision) : real_bytes(precision)),
      is_open_ended_(!is_bare && !shape.empty() && shape[0] == Recording::kUnknown) {
  if (is_open_ended_) header_.shape[0] = std::numeric_limits<int64_t>::max();
  if (is_open_ended_ && file_.temporary().empty()) {
    spool_.reset(std::tmpfile());
    if (!spool_)
      fail(ErrorKind::io, "cannot make a temporary file to hold {} until its length is known",
           path.string());
  } else if (!is_bare) {
    file_.write(format_npy_header(header_));
  }
}

void NpyWriter::write(std::span<const std::byte> numbers) {
  written_ += std::ssize(numbers);
  if (!spool_) return file_.write({reinterpret_cast<const char*>(numbers.data()), numbers.size()});
  if (std::fwrite(numbers.data(), 1, numbers.size(), spool_.get()) != numbers.size() ||
      std::fflush(spool_.get()) != 0)
    fail(ErrorKind::io, "cannot hold the output in a temporary file until its length is known");
}

void NpyWriter::commit() {
  if (is_open_ended_) {
    const size_t room = format_npy_header(header_).size();
    header_.shape[0] =
        written_ / element_bytes_ / checked_product(std::span(header_.shape).subspan(1));
    if (!spool_) file_.rewind();
    file_.write(format_npy_header(header_, room));
  }
  if (spool_) {
    if (std::fseek(spool_.get(), 0, SEEK_SET) != 0)
      fail(ErrorKind::io, "cannot write the output to its temporary file");
    std::vector<char> piece(1 << 20);
    while (const size_t got = std::fread(piece.data(), 1, piece.size(), spool_.get()))
      file_.write({piece.data(), got});
    if (std::ferror(spool_.get()) != 0)
      fail(ErrorKind::io, "cannot read the output back from its temporary file");
  }
  file_.commit();
}

}  // namespace undula::io
