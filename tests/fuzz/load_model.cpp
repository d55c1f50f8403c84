// libFuzzer harness for the model loader; run.sh builds and runs it.
#include <cstdint>
#include <string>
#include <vector>

#include "format/checksum.hpp"
#include "rpensemble/rpensemble.hpp"

namespace {

using namespace rpensemble;

template <class Number>
void append(std::string& bytes, Number value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

/// The input's own header is replaced by a right one, so that mutations reach the fields.
std::string with_valid_header(std::string_view input) {
  const std::string_view payload = input.substr(std::min<std::size_t>(28, input.size()));
  std::string bytes = "RPENSMBL";
  append<std::uint32_t>(bytes, input.size() > 8 && input[8] == 1 ? 1 : 2);
  append<std::uint64_t>(bytes, payload.size());
  append(bytes, detail::crc32(payload));
  append(bytes, detail::crc32(bytes));
  return bytes.append(payload);
}

void inspect(const ProjectionEnsemble& ensemble, const MatrixView& X, const Execution& execution) {
  (void)ensemble.feature_importances(execution);
  (void)ensemble.explain(X, execution);
  (void)ensemble.typicality(X, execution);
}

/// Whatever loads has to be safe to use.
void use(const Classifier& model) {
  std::vector<double> rows(3 * model.n_features());
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = static_cast<double>(i % 7) - 3;
  const MatrixView X(rows.data(), 3, model.n_features());
  const Execution serial = {.n_threads = 1};
  (void)model.predict(X, serial);
  if (model.kind() == "random_projection") {
    const RandomProjectionClassifier ensemble(model);
    (void)ensemble.projections({0});
    (void)ensemble.threshold();
    inspect(ensemble, X, serial);
  } else if (model.kind() == "auto_projection") {
    inspect(AutoProjectionClassifier(model), X, serial);
  } else if (model.kind() == "weighted_neighbors") {
    (void)WeightedNeighborsClassifier(model).kneighbors(1, serial);
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  for (const std::string& bytes : {std::string(input.substr(0, 64)), with_valid_header(input)}) {
    try {
      use(deserialize(bytes));
    } catch (const ModelFileError&) {
      continue;
    } catch (const InvalidArgument&) {
      continue;  // such as a model that needs the caller's own code
    }
  }
  return 0;
}
