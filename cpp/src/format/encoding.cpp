#include "format/encoding.hpp"

#include <algorithm>
#include <limits>

#include "format/archive.hpp"

namespace rpensemble::detail {
namespace {

enum class Type : std::uint8_t { int32, int64, float32, float64, string, record };

/// Far more than the schema needs, and little enough for any call stack.
constexpr Index kDeepest = 16;

template <class Narrow, class Wide>
bool fits(const std::vector<Wide>& values) {
  return std::ranges::all_of(values, [](Wide value) {
    if constexpr (std::is_floating_point_v<Wide>) {
      if (!std::isfinite(value)) return true;
      if (std::abs(value) > std::numeric_limits<Narrow>::max()) return false;
    }
    return static_cast<Wide>(static_cast<Narrow>(value)) == value;
  });
}

class Encoder {
 public:
  /// Adds a record after its children, and returns its number.
  std::int32_t add(const Record& record) {
    std::string bytes = write_bytes([&](Writer& out) {
      out(record.kind(), static_cast<std::uint8_t>(record.fields().size()));
      for (const auto& [name, field] : record.fields()) {
        out(name);
        std::visit([&](const auto& items) { write(out, items); }, field);
      }
    });
    const auto place = std::ranges::find(records_, bytes);
    const auto number = static_cast<std::int32_t>(place - records_.begin());
    if (place == records_.end()) records_.push_back(std::move(bytes));
    return number;
  }

  std::string bytes() const {
    return write_bytes([&](Writer& out) { out(records_); });
  }

 private:
  template <class Narrow, class Wide>
  static void write_narrowest(Writer& out, const std::vector<Wide>& values, Type narrow,
                              Type wide) {
    if (fits<Narrow>(values)) {
      out(narrow, std::vector<Narrow>(values.begin(), values.end()));
    } else {
      out(wide, values);
    }
  }
  static void write(Writer& out, const std::vector<Index>& values) {
    write_narrowest<std::int32_t>(out, values, Type::int32, Type::int64);
  }
  static void write(Writer& out, const std::vector<double>& values) {
    write_narrowest<float>(out, values, Type::float32, Type::float64);
  }
  static void write(Writer& out, const std::vector<float>& values) { out(Type::float32, values); }
  static void write(Writer& out, const std::vector<std::string>& values) {
    out(Type::string, values);
  }
  void write(Writer& out, const Record::Children& children) {
    std::vector<std::int32_t> numbers;
    for (const auto& child : children) numbers.push_back(add(*child));
    out(Type::record, numbers);
  }

  std::vector<std::string> records_;
};

class Decoder {
 public:
  Record read(std::string_view bytes) {
    std::optional<Record> record;
    depths_.push_back(0);
    read_bytes(bytes, [&](Reader& in) {
      record.emplace(next<std::string>(in));
      for (auto count = next<std::uint8_t>(in); count > 0; --count) {
        const auto name = next<std::string>(in);
        record->set_field(name, read_field(in));
      }
    });
    return std::move(*record);  // NOLINT(bugprone-unchecked-optional-access): set, or thrown
  }

  void keep(Record record) {
    earlier_.push_back(std::make_shared<const Record>(std::move(record)));
  }

 private:
  Record::Field read_field(Reader& in) {
    switch (next<Type>(in)) {
      case Type::int32: {
        const auto values = next<std::vector<std::int32_t>>(in);
        return std::vector<Index>(values.begin(), values.end());
      }
      case Type::int64:
        return next<std::vector<Index>>(in);
      case Type::float32:
        return next<std::vector<float>>(in);
      case Type::float64:
        return next<std::vector<double>>(in);
      case Type::string:
        return next<std::vector<std::string>>(in);
      case Type::record:
        return read_children(in);
    }
    require_stored(false, "type of a field");
    return {};
  }

  Record::Children read_children(Reader& in) {
    const auto numbers = next<std::vector<std::int32_t>>(in);
    require_stored(all_below(numbers, std::ssize(earlier_)), "number of a record");
    Record::Children children;
    for (const auto number : numbers) {
      children.push_back(earlier_[number]);
      depths_.back() = std::max(depths_.back(), depths_[number] + 1);
    }
    require_stored(depths_.back() <= kDeepest, "depth of the records");
    return children;
  }

  Record::Children earlier_;
  std::vector<Index> depths_;
};

}  // namespace

std::string encode(const Record& root) {
  Encoder encoder;
  encoder.add(root);
  return encoder.bytes();
}

Record decode(std::string_view bytes) {
  std::vector<std::string> records;
  read_bytes(bytes, [&](Reader& in) { in(records); });
  require_stored(!records.empty(), "number of records");
  Decoder decoder;
  for (Index i = 0; i + 1 < std::ssize(records); ++i) {
    decoder.keep(decoder.read(std::exchange(records[i], {})));
  }
  return decoder.read(records.back());
}

}  // namespace rpensemble::detail
