#include "learners/liblinear/library.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <type_traits>
#include <utility>

#include "base/require.hpp"

#ifdef _WIN32
#include <windows.h>

#include <filesystem>
#else
#include <dlfcn.h>
#endif

namespace ecoc::liblinear {
namespace {

constexpr int supported_version = 250;

struct Problem {
    int n_rows;
    int n_weights;
    const double* labels;
    const FeatureNode* const* rows;
    double bias;  // negative for none
};

struct Parameter {
    int solver = 0;
    double tolerance = 0;
    double cost = 1;
    int n_label_costs = 0;  // where the multicore fork has its number of threads,
    int padding = 0;        // and where it has n_label_costs
    const int* cost_labels = nullptr;
    const double* label_costs = nullptr;
    double regression_margin = 0;
    double one_class_share = 0;
    const double* start = nullptr;
    int regularize_bias = 1;
    bool recalculate_weights = false;
};

struct Model;

Problem problem_of(const LabelledRows& rows, const LearnerSettings& settings) {
    return {int(rows.rows.size()), int(rows.n_features) + settings.fit_intercept,
            rows.labels.data(), rows.rows.data(), settings.fit_intercept ? 1.0 : -1.0};
}

// Libraries stay loaded: their print hook is shared by everyone who opened the same file.
#ifdef _WIN32
void* open_library(const std::string& path) {
    const HMODULE handle = LoadLibraryW(std::filesystem::u8path(path).c_str());
    if (!handle)
        refuse("can't load LIBLINEAR from " + path + ": error " + std::to_string(GetLastError()));
    return handle;
}

void* find_symbol(void* library, const char* name) {
    return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), name));
}
#else
void* open_library(const std::string& path) {
    void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);  // it exports "train" and "ddot_"
    if (!handle) refuse("can't load LIBLINEAR from " + path + ": " + dlerror());
    return handle;
}

void* find_symbol(void* library, const char* name) { return dlsym(library, name); }
#endif

std::atomic<std::int64_t> nanoseconds_in_train{0};

struct Run {
    Outcome outcome;
    std::function<void()> on_dot;  // which the dual solvers print every ten passes
};
thread_local Run* running = nullptr;

// LIBLINEAR tells how a run went only in what it prints.
void read_message(const char* message) {
    if (!running) return;
    if (running->on_dot && std::strcmp(message, ".") == 0) running->on_dot();
    Outcome& outcome = running->outcome;
    const auto says = [&](const char* words) { return std::strstr(message, words) != nullptr; };
    unsigned count = 0;
    if (std::sscanf(message, "iter %u", &count) == 1 ||
        std::sscanf(message, " optimization finished, #iter = %u", &count) == 1)
        outcome.iterations = std::max<std::uint32_t>(outcome.iterations, count);
    if (says("Switching to"))  // a dual solver hands over to a primal one, which reports for itself
        outcome.converged = true;
    else if (says("max number of iterations") || says("max number of Newton") ||
             says("line search fails"))
        outcome.converged = false;
}

}  // namespace

struct Library::Functions {
    Model* (*train)(const Problem*, const Parameter*);
    const char* (*check_parameter)(const Problem*, const Parameter*);
    double (*get_decfun_coef)(const Model*, int feature, int label);
    double (*get_decfun_bias)(const Model*, int label);
    void (*free_and_destroy_model)(Model**);
    void (*set_print_string_function)(void (*)(const char*));

    Model* solve(const Problem& problem, const Parameter& parameter, Run& run) const {
        if (const char* fault = check_parameter(&problem, &parameter))
            refuse(std::string("LIBLINEAR refuses its settings: ") + fault);
        Run* const outer = std::exchange(running, &run);  // a signal handler may train in mid-run
        const auto began = std::chrono::steady_clock::now();
        Model* model = train(&problem, &parameter);
        const std::chrono::nanoseconds elapsed = std::chrono::steady_clock::now() - began;
        nanoseconds_in_train += elapsed.count();
        running = outer;
        return model;
    }

    // The multicore fork has the same version and symbols, so only its behaviour gives it away:
    // it reads this cost of one label as one thread and no cost, and finds the weight 0.
    bool reads_our_parameters() const {
        const FeatureNode row[] = {{1, 1.0}, {-1, 0.0}};
        const FeatureNode* rows[] = {row, row};
        const double labels[] = {1, -1}, cost = 100;
        const int label = 1;
        const Problem problem{2, 1, labels, rows, -1};
        Parameter parameter;
        parameter.tolerance = 0.01;
        parameter.recalculate_weights = true;  // earlier releases don't know to refuse this
        if (!check_parameter(&problem, &parameter)) return false;
        parameter.recalculate_weights = false;
        parameter.n_label_costs = 1;
        parameter.cost_labels = &label;
        parameter.label_costs = &cost;
        if (check_parameter(&problem, &parameter)) return false;
        Model* model = train(&problem, &parameter);
        const double weight = get_decfun_coef(model, 1, 0);
        free_and_destroy_model(&model);
        return weight > 1;
    }
};

Library::Library(const std::string& path) {
    void* library = open_library(path);
    const std::string wrong = path + " isn't LIBLINEAR 2.50 (liblinear-official): ";
    // Windows builds don't export the version.
    const auto* version = static_cast<const int*>(find_symbol(library, "liblinear_version"));
    if (version && *version != supported_version)
        refuse(wrong + "its version is " + std::to_string(*version));

    Functions found{};
    const auto bind = [&](auto& function, const char* name) {
        void* symbol = find_symbol(library, name);
        if (!symbol) refuse(wrong + "it has no function " + name);
        function = reinterpret_cast<std::remove_reference_t<decltype(function)>>(symbol);
    };
    bind(found.train, "train");
    bind(found.check_parameter, "check_parameter");
    bind(found.get_decfun_coef, "get_decfun_coef");
    bind(found.get_decfun_bias, "get_decfun_bias");
    bind(found.free_and_destroy_model, "free_and_destroy_model");
    bind(found.set_print_string_function, "set_print_string_function");

    // Setting the hook again would race with a thread that is training.
    static std::atomic<void*> last_hooked{nullptr};
    if (last_hooked != library) found.set_print_string_function(read_message);
    last_hooked = library;
    if (!found.reads_our_parameters())
        refuse(wrong + "it lays its parameters out differently, as the multicore fork does");
    functions_ = std::make_unique<Functions>(found);
}

Library::~Library() = default;

Outcome Library::train(const LabelledRows& binary, LiblinearSolver solver,
                       const LearnerSettings& settings, double* coef) const {
    const int n_features = int(binary.n_features);
    // With rows on one side only, LIBLINEAR takes that side as the positive one.
    const bool has_positive = std::count(binary.labels.begin(), binary.labels.end(), 1.0) > 0;
    const bool has_negative = std::count(binary.labels.begin(), binary.labels.end(), -1.0) > 0;
    const double sign = has_positive ? 1 : -1;
    const int labels[] = {1, -1};
    const double costs[] = {settings.c_positive, settings.c_negative};

    Parameter parameter;
    parameter.solver = int(solver);
    parameter.tolerance = settings.tolerance;
    parameter.n_label_costs = has_positive + has_negative;
    parameter.cost_labels = labels + !has_positive;
    parameter.label_costs = costs + !has_positive;
    if (has_positive && !binary.start.empty()) parameter.start = binary.start.data();

    Run run;
    Model* model = functions_->solve(problem_of(binary, settings), parameter, run);
    for (int i = 0; i < n_features; ++i)
        coef[i] = sign * functions_->get_decfun_coef(model, i + 1, 0);
    run.outcome.intercept = sign * functions_->get_decfun_bias(model, 0);
    functions_->free_and_destroy_model(&model);
    return run.outcome;
}

Outcome Library::train_classes(const LabelledRows& problem, const LearnerSettings& settings,
                               const std::function<void()>& between_passes,
                               ColumnWeights& weights) const {
    Parameter parameter;
    parameter.solver = int(LiblinearSolver::mcsvm_cs);
    parameter.tolerance = settings.tolerance;
    parameter.cost = settings.c_positive;
    std::vector<bool> is_met(weights.n_columns());

    Run run{{}, between_passes};
    Model* model = functions_->solve(problem_of(problem, settings), parameter, run);
    int place = 0;  // the model has the classes in the order of their first rows
    for (const double label : problem.labels) {
        const auto k = std::size_t(label);
        if (is_met[k]) continue;
        is_met[k] = true;
        double* coef = &weights.coef[k * problem.n_features];
        for (int i = 0; i < int(problem.n_features); ++i)
            coef[i] = functions_->get_decfun_coef(model, i + 1, place);
        weights.intercept[k] = functions_->get_decfun_bias(model, place++);
    }
    functions_->free_and_destroy_model(&model);
    return run.outcome;
}

}  // namespace ecoc::liblinear

double ecoc::seconds_inside_liblinear() { return 1e-9 * double(liblinear::nanoseconds_in_train); }
