// Numbers, strings and lists as little-endian bytes, through cereal.
#pragma once

#include <cereal/archives/portable_binary.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>
#include <string>
#include <string_view>

#include "support/check.hpp"

namespace rpensemble::detail {

using Writer = cereal::PortableBinaryOutputArchive;
using Reader = cereal::PortableBinaryInputArchive;

class BoundedReader : public Reader {
 public:
  explicit BoundedReader(std::istream& stream) : Reader(stream), stream_(stream) {}

  std::uint64_t bytes_left() const {
    return static_cast<std::uint64_t>(std::max<std::streamsize>(0, stream_.rdbuf()->in_avail()));
  }

 private:
  std::istream& stream_;
};

/// A stream over bytes that it borrows.
struct BorrowedBytes : std::streambuf {
  explicit BorrowedBytes(std::string_view bytes) {
    char* first = const_cast<char*>(bytes.data());
    setg(first, first, first + bytes.size());
  }
};

template <class T>
T next(Reader& reader) {
  T value = {};
  reader(value);
  return value;
}

/// `write` is given a Writer.
template <class Write>
std::string write_bytes(const Write& write) {
  std::ostringstream stream;
  stream.exceptions(std::ios::badbit);
  Writer writer(stream, Writer::Options::LittleEndian());
  write(writer);
  return std::move(stream).str();
}

/// `read` is given a Reader, and has to use all the bytes.
template <class Read>
void read_bytes(std::string_view bytes, const Read& read) {
  BorrowedBytes buffer(bytes);
  std::istream stream(&buffer);
  try {
    BoundedReader reader(stream);
    read(static_cast<Reader&>(reader));
    require_stored(reader.bytes_left() == 0, "length of its contents");
  } catch (const cereal::Exception&) {
    require_stored(false, "length of a field");
  }
}

}  // namespace rpensemble::detail

namespace cereal {

// cereal allocates whatever length it reads. This hook runs between the two.
template <class Size>
void epilogue(PortableBinaryInputArchive& reader, const SizeTag<Size>& tag) {
  using rpensemble::detail::BoundedReader;
  rpensemble::detail::require_stored(tag.size <= static_cast<BoundedReader&>(reader).bytes_left(),
                                     "length of a list");
}

// A byte other than 0 or 1 is no valid bool, and cereal would copy it into one.
inline void load(PortableBinaryInputArchive& reader, bool& value) {
  std::uint8_t byte = 0;
  reader(byte);
  value = byte != 0;
}

}  // namespace cereal
