#include "training/hit_rates.hpp"

#include <algorithm>
#include <cmath>

namespace ecoc {

HitRates::HitRates(const Evidence& scores, std::size_t n_classes)
    : recalls_(n_classes), n_rows_(scores.classes.size()) {
    std::vector<double> sizes(n_classes);
    double total = 0;
    for (std::size_t r = 0; r < n_rows_; ++r) {
        const double* row = &scores.margins[r * n_classes];
        const auto k = std::size_t(scores.classes[r]);
        const double weight = scores.weights.empty() ? 1 : scores.weights[r];
        const double hit = std::max_element(row, row + n_classes) == row + k ? weight : 0;
        sizes[k] += weight;
        total += weight;
        recalls_[k] += hit;
        accuracy_ += hit;
    }
    accuracy_ /= total;
    for (std::size_t k = 0; k < n_classes; ++k)
        recalls_[k] = sizes[k] > 0 ? recalls_[k] / sizes[k] : -1;
}

// Two points, or four standard errors of the accuracy if that is more.
double HitRates::least_clear_gain() const {
    return std::max(0.02, 4 * std::sqrt(accuracy_ * (1 - accuracy_) / double(n_rows_)));
}

bool HitRates::can_be_beaten() const {
    return accuracy_ + least_clear_gain() < 1 &&
           *std::min_element(recalls_.begin(), recalls_.end()) >= 0;
}

bool HitRates::clearly_beats(const HitRates& other) const {
    double balanced_gain = 0;
    for (std::size_t k = 0; k < recalls_.size(); ++k) {
        if (recalls_[k] == 0 && other.recalls_[k] > 0) return false;
        balanced_gain += recalls_[k] - other.recalls_[k];
    }
    return balanced_gain > 0 && accuracy_ > other.accuracy_ + other.least_clear_gain();
}

}  // namespace ecoc
