#include "format/model_file.hpp"

#include "format/checksum.hpp"
#include "format/encoding.hpp"
#include "format/version_1.hpp"
#include "support/files.hpp"

namespace rpensemble::detail {
namespace {

constexpr std::string_view kMagic = "RPENSMBL";
constexpr std::uint64_t kFormatVersion = 2;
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

}  // namespace

std::string to_file_bytes(const Record& model) {
  const std::string payload = encode(model);
  std::string bytes(kMagic);
  append_number(bytes, kFormatVersion, 4);
  append_number(bytes, payload.size(), 8);
  append_number(bytes, crc32(payload), 4);
  append_number(bytes, crc32(bytes), 4);
  return bytes + payload;
}

Record from_file_bytes(std::string_view bytes) {
  check_header(bytes.substr(0, kHeaderSize), bytes.size());
  const std::string_view payload = bytes.substr(kHeaderSize);
  refuse_if(number_at(bytes, 20, 4) != crc32(payload), "The model file is altered: its contents ",
            "fail their checksum. Copy it again.");
  return number_at(bytes, 8, 4) == 1 ? migrate_version_1(payload) : decode(payload);
}

Record read_model_file(const std::filesystem::path& path) {
  // The header goes first, so that a large file of another kind is refused unread.
  check_header(read_file(path, kHeaderSize), size_of_file(path));
  return from_file_bytes(read_file(path));
}

}  // namespace rpensemble::detail
