// The opening for a base classifier of the caller's own.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "rpensemble/matrix_view.hpp"

namespace rpensemble {

class FittedBase {
 public:
  virtual ~FittedBase() = default;
  /// One class number for each row of Z, which holds row-major doubles.
  [[nodiscard]] virtual std::vector<int> predict(const MatrixView& Z) const = 0;
};

/// The library calls fit and predict only on the thread that called the library.
class CustomBase {
 public:
  virtual ~CustomBase() = default;
  /// Z holds projected rows as row-major doubles. A rare class may be missing from y.
  [[nodiscard]] virtual std::shared_ptr<FittedBase> fit(const MatrixView& Z,
                                                        const std::vector<int>& y) const = 0;
};

/// "lda", "qda", "knn", or a classifier of the caller's.
struct BaseChoice {
  BaseChoice(const char* built_in) : name(built_in) {}
  BaseChoice(std::string built_in) : name(std::move(built_in)) {}
  template <class Base>
  BaseChoice(std::shared_ptr<Base> base) : name("custom"), custom(std::move(base)) {}

  std::string name;
  std::shared_ptr<const CustomBase> custom;
};

}  // namespace rpensemble
