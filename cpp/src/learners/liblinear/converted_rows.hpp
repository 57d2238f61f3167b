// Training rows in LIBLINEAR's layout.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "ecoc/parallel.hpp"
#include "ecoc/rows.hpp"
#include "learners/liblinear/library.hpp"

namespace ecoc::liblinear {

class ConvertedRows {
public:
    ConvertedRows(const Rows& rows, bool with_bias, const Control& control)
        : starts_(rows.n_rows + 1) {
        for (std::size_t r = 0; r < rows.n_rows; ++r) {
            std::size_t count = with_bias ? 2 : 1;
            rows.for_each_entry(r, [&](std::size_t, double value) { count += value != 0; });
            starts_[r + 1] = starts_[r] + count;
        }
        nodes_.reset(new FeatureNode[starts_.back()]);
        parallel_for(rows.n_rows, control, [&](std::size_t r, Worker&) {
            FeatureNode* node = &nodes_[starts_[r]];
            rows.for_each_entry(r, [&](std::size_t i, double value) {
                if (value != 0) *node++ = {int(i + 1), value};
            });
            if (with_bias) *node++ = {int(rows.n_features + 1), 1.0};
            *node = {-1, 0.0};
        });
    }

    const FeatureNode* operator[](std::size_t row) const { return &nodes_[starts_[row]]; }

    /// Overwrites the first value of each row that has one.
    void spoil_with(double value) {
        for (std::size_t r = 0; r + 1 < starts_.size(); ++r) nodes_[starts_[r]].value = value;
    }

private:
    std::vector<std::size_t> starts_;
    std::unique_ptr<FeatureNode[]> nodes_;
};

}  // namespace ecoc::liblinear
