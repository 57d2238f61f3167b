// Puts a model together from parts that were trained elsewhere.
#include "bindings.hpp"
#include "ecoc/codebook.hpp"
#include "ecoc/feature_space.hpp"
#include "features/moments.hpp"
#include "features/outliers.hpp"

namespace ecoc::bindings {
namespace {

using Reals = InputArray<double>;
using Indices = InputArray<std::uint32_t>;

Weights to_weights(const Reals& coef, const Reals& intercept) {
    if (coef.ndim() != 2 || coef.shape(0) != intercept.size())
        throw py::value_error("coef needs one row an intercept");
    return Weights::from_coefficients(coef.data(), std::size_t(coef.shape(1)),
                                      to_vector(intercept));
}

Model model_of(Weights weights, const Plan& plan) {
    Model model;
    model.weights = std::move(weights);
    model.n_features = model.weights.n_inputs;
    model.plan = plan;
    return validated(std::move(model));
}

Model linear_model(const Reals& coef, const Reals& intercept, const Plan& plan) {
    return model_of(to_weights(coef, intercept), plan);
}

Model sparse_model(const CsrArrays& coef, std::size_t n_inputs, const Reals& intercept,
                   const Plan& plan) {
    return model_of(Weights::from_columns(to_sparse_columns(coef), n_inputs, to_vector(intercept)),
                    plan);
}

Model with_map(Model model, RbfMap map) {
    model.n_features = map.n_features();
    model.kernel = std::move(map);
    return validated(std::move(model));
}

Model with_kernel(Model model, const Reals& offset, const Reals& scale, const Reals& landmarks) {
    return with_map(std::move(model), {to_vector(offset), to_vector(scale), to_vector(landmarks)});
}

Model with_projection(Model model, const Reals& coef, const Reals& intercept,
                      const Reals& landmarks) {
    return with_map(std::move(model), {{}, {}, to_vector(landmarks), to_weights(coef, intercept)});
}

Model with_kept_features(Model model, std::size_t n_features, const Indices& kept) {
    model.n_features = n_features;
    model.input.features = to_vector(kept);
    return validated(std::move(model));
}

Model with_code(Model model, const Codebook* codebook, std::string encoder) {
    if (codebook) model.codebook = codebook->code();
    model.encoder = std::move(encoder);
    return validated(std::move(model));
}

Model with_feature_summary(Model model, const Reals& least, const Reals& most, const Reals& mean,
                           bool whole_numbers) {
    model.feature_summary = {to_vector(least), to_vector(most), to_vector(mean), whole_numbers};
    return validated(std::move(model));
}

// As training sums up its rows, with any that are far from the rest left out.
py::tuple summary_of(Model model, const TrainingSet& rows) {
    if (rows.n_features() != model.n_kept_features())
        throw py::value_error("the rows have other features than the model reads");
    FeatureSummary& summary = model.feature_summary.emplace(summarize_features(rows));
    if (const auto typical = typical_rows(rows, model))
        summary = summarize_features(rows, *typical);
    return py::make_tuple(to_array(summary.minimum), to_array(summary.maximum),
                          to_array(summary.mean), summary.whole_numbers);
}

}  // namespace

void define_assembling(py::class_<Model>& type) {
    type.def_static("linear", &linear_model)
        .def_static("sparse_linear", &sparse_model)
        .def("with_kernel", &with_kernel)
        .def("with_projection", &with_projection)
        .def("with_kept_features", &with_kept_features)
        .def("with_code", &with_code)
        .def("with_feature_summary", &with_feature_summary)
        .def("summary_of", &summary_of);
}

}  // namespace ecoc::bindings
