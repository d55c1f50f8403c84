#pragma once

#include <map>
#include <memory>
#include <ranges>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "support/check.hpp"

namespace rpensemble::detail {

/// One record of schema.hpp. Its readers throw ModelFileError where a field is not as expected.
class Record {
 public:
  using Children = std::vector<std::shared_ptr<const Record>>;
  using Field = std::variant<std::vector<Index>, std::vector<float>, std::vector<double>,
                             std::vector<std::string>, Children>;
  using Fields = std::map<std::string, Field, std::less<>>;

  explicit Record(std::string kind);

  const std::string& kind() const { return kind_; }
  const Fields& fields() const { return fields_; }
  bool has(std::string_view name) const { return fields_.contains(name); }

  template <class Item>
  bool holds(std::string_view name) const {
    return std::holds_alternative<std::vector<Item>>(field(name));
  }

  void set_field(std::string_view name, Field field);

  /// Takes a number, an enumerator, a string, a record, or a range of one of them.
  template <class Value>
  Record& set(std::string_view name, Value&& value) {
    using Plain = std::remove_cvref_t<Value>;
    if constexpr (std::ranges::range<Plain> && !std::convertible_to<Plain, std::string_view>) {
      std::vector<Stored<std::ranges::range_value_t<Plain>>> items;
      items.reserve(std::ranges::size(value));
      for (auto&& item : value) {
        if constexpr (std::is_lvalue_reference_v<Value>) {
          items.push_back(stored(item));
        } else {
          items.push_back(stored(std::move(item)));
        }
      }
      set_field(name, std::move(items));
    } else {
      set_field(name, std::vector{stored(std::forward<Value>(value))});
    }
    return *this;
  }

  /// A list of any length. Whole numbers have to fit T.
  template <class T, class List = std::vector<T>>
  List list(std::string_view name) const {
    return std::visit(
        [&]<class Item>(const std::vector<Item>& items) -> List {
          if constexpr (std::is_integral_v<T> && std::is_same_v<Item, Index>) {
            for (const Item x : items) require_stored(Item(static_cast<T>(x)) == x, name);
            return {items.begin(), items.end()};
          } else if constexpr (std::is_same_v<T, Item> ||
                               (std::is_floating_point_v<T> && std::is_floating_point_v<Item>)) {
            return {items.begin(), items.end()};
          }
          require_stored(false, name);
          return {};
        },
        field(name));
  }

  template <class T, class List = std::vector<T>>
  List list(std::string_view name, Index size) const {
    List items = list<T, List>(name);
    if (std::ssize(items) == 1 && may_repeat(name)) return List(size, items[0]);
    require_stored(std::ssize(items) == size, name);
    return items;
  }

  template <class T>
  T value(std::string_view name) const {
    return list<T>(name, 1)[0];
  }

  /// A whole number or an enumerator, from `lowest` to `highest`.
  template <class T>
  T between(std::string_view name, T lowest, T highest) const {
    const auto number = value<Index>(name);
    require_stored(static_cast<Index>(lowest) <= number && number <= static_cast<Index>(highest),
                   name);
    return static_cast<T>(number);
  }

  /// The enumerator whose name the field holds.
  template <class T, class Names>
  T choice(std::string_view name, const Names& names) const {
    const auto place = std::ranges::find(names, value<std::string>(name));
    require_stored(place != names.end(), name);
    return static_cast<T>(place - names.begin());
  }

  const Children& children(std::string_view name) const;
  /// The only child, which has to be of this kind if one is given.
  const Record& child(std::string_view name, std::string_view kind = {}) const;

  /// What `make` builds from this record, built once however many records refer to it.
  template <class T, class Make>
  std::shared_ptr<const T> shared(const Make& make) const {
    if (!made_) made_ = make();
    return std::static_pointer_cast<const T>(made_);
  }

 private:
  template <class Item>
  static auto stored(Item&& item) {
    using Plain = std::remove_cvref_t<Item>;
    if constexpr (std::is_same_v<Plain, Record>) {
      return std::make_shared<const Record>(std::forward<Item>(item));
    } else if constexpr (std::is_floating_point_v<Plain>) {
      return item;
    } else if constexpr (std::is_integral_v<Plain> || std::is_enum_v<Plain>) {
      return static_cast<Index>(item);
    } else {
      return std::string(item);
    }
  }
  template <class Item>
  using Stored = decltype(stored(std::declval<Item>()));

  const Field& field(std::string_view name) const;
  bool may_repeat(std::string_view name) const;

  std::string kind_;
  /// The kind's fields in the schema.
  std::string_view schema_;
  Fields fields_;
  mutable std::shared_ptr<const void> made_;
};

}  // namespace rpensemble::detail
