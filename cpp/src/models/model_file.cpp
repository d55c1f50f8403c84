// The model file, as docs/model-file.md describes it.
#include <algorithm>

#include "models/model.hpp"
#include "rpensemble/classifier.hpp"
#include "support/checksum.hpp"
#include "support/files.hpp"
#include "support/registry.hpp"

// clang-format off
#define RPENSEMBLE_MODELS(entry) \
  entry(kRandomProjection) \
  entry(kAutoProjection) \
  entry(kWeightedNeighbors) \
  entry(kLocalNeighbors)
// clang-format on

namespace rpensemble {
namespace detail {

RPENSEMBLE_REGISTRY(ModelKind, RPENSEMBLE_MODELS)

namespace {

constexpr std::string_view kMagic = "RPENSMBL";
constexpr std::uint64_t kFormatVersion = 1;
constexpr std::size_t kHeaderSize = 28;

void append_number(std::string& bytes, std::uint64_t value, int size) {
  for (int i = 0; i < size; ++i) bytes.push_back(static_cast<char>(value >> (8 * i)));
}

std::uint64_t number_at(std::string_view bytes, std::size_t offset, int size) {
  std::uint64_t value = 0;
  for (int i = size; i-- > 0;) value = value << 8 | static_cast<std::uint8_t>(bytes[offset + i]);
  return value;
}

template <class... Parts>
void refuse_if(bool fails, const Parts&... message) {
  if (fails) throw ModelFileError(text(message...));
}

void check_header(std::string_view header, std::uint64_t file_size) {
  refuse_if(!kMagic.starts_with(header.substr(0, kMagic.size())),
            "This is not an rpensemble model ",
            "file, or its first bytes are altered. Pass a file that save wrote.");
  refuse_if(header.size() < kHeaderSize, "The model file is truncated: it has only ", file_size,
            " bytes. Copy it again.");
  const std::uint64_t version = number_at(header, 8, 4);
  refuse_if(number_at(header, 24, 4) != crc32(header.substr(0, 24)) || version == 0,
            "The model file is altered: its header fails its checksum",
            version > kFormatVersion ? ", and claims a newer format version" : "",
            ". Copy it again.");
  refuse_if(version > kFormatVersion, "The model file has format version ", version, ", which is ",
            "newer than this release reads (", kFormatVersion, "). Upgrade rpensemble.");
  const std::uint64_t length = number_at(header, 12, 8);
  refuse_if(length > file_size - kHeaderSize, "The model file is truncated: it has ", file_size,
            " of ", length + kHeaderSize, " bytes. Copy it again.");
  refuse_if(length < file_size - kHeaderSize,
            "The model file is altered: ", file_size - kHeaderSize - length,
            " bytes follow its end. Copy it again.");
}

std::shared_ptr<Model> read_model(Reader& in, std::string& annotation) {
  std::string kind;
  in(kind, annotation);
  std::shared_ptr<Model> model = find_named(kRegistry, "kind", kind).make();
  in(model->n_features, model->n_classes, model->class_names, model->feature_names);
  const auto names = [](const auto& list, Index n) {
    return list.empty() || std::ssize(list) == n;
  };
  require_stored(2 <= model->n_classes && model->n_classes <= kMostClasses &&
                     names(model->class_names, model->n_classes) &&
                     names(model->feature_names, model->n_features),
                 "number of classes or names");
  model->read(in);
  return model;
}

}  // namespace
}  // namespace detail

std::string Classifier::serialize(std::string_view annotation) const {
  using namespace detail;
  const std::string payload = write_bytes([&](Writer& out) {
    out(kind(), std::string(annotation), n_features(), n_classes(), class_names(), feature_names());
    model_->write(out);
  });
  std::string bytes(kMagic);
  append_number(bytes, kFormatVersion, 4);
  append_number(bytes, payload.size(), 8);
  append_number(bytes, crc32(payload), 4);
  append_number(bytes, crc32(bytes), 4);
  return bytes + payload;
}

void Classifier::save(const std::filesystem::path& path, std::string_view annotation) const {
  detail::require(model_->foreign_code().empty(), "This model uses ", model_->foreign_code(),
                  ", and a model file holds no code. Pickle it, or use a built-in choice.");
  detail::replace_file(path, serialize(annotation));
}

Classifier deserialize(std::string_view bytes, std::string* annotation) {
  using namespace detail;
  check_header(bytes.substr(0, kHeaderSize), bytes.size());
  const std::string_view payload = bytes.substr(kHeaderSize);
  refuse_if(number_at(bytes, 20, 4) != crc32(payload), "The model file is altered: its contents ",
            "fail their checksum. Copy it again.");
  std::shared_ptr<Model> model;
  std::string unwanted;
  try {
    read_bytes(payload, [&](Reader& in) {
      model = read_model(in, annotation != nullptr ? *annotation : unwanted);
    });
  } catch (const InvalidArgument&) {
    throw ModelFileError(
        "The model file names a method that this release lacks: it is altered, or "
        "newer. Upgrade rpensemble.");
  }
  return Classifier(model);
}

Classifier load(const std::filesystem::path& path, std::string* annotation) {
  // The header goes first, so that a large file of another kind is refused unread.
  detail::check_header(detail::read_file(path, detail::kHeaderSize),
                       std::filesystem::file_size(path));
  return deserialize(detail::read_file(path), annotation);
}

}  // namespace rpensemble
