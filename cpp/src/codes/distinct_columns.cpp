// The code lies row by row, so the columns are told apart row by row: all start in one group, and
// each row splits the groups by their entries. Zeros stay where they are, and cost next to nothing.
#include "ecoc/distinct_columns.hpp"

#include <array>

#include "base/in_order.hpp"

namespace ecoc {
namespace {

constexpr std::size_t none = SIZE_MAX;

class Groups {
public:
    explicit Groups(std::size_t n_columns) : group_of_(n_columns), groups_{{n_columns}} {}

    std::size_t count() const { return groups_.size(); }
    std::size_t of(std::size_t column) const { return group_of_[column]; }

    /// Moves the column in with those of its group that have the same entry in this row.
    void move(std::size_t column, bool is_positive) {
        const std::size_t from = group_of_[column];
        if (groups_[from].parts[0] == none && groups_[from].parts[1] == none) {
            if (groups_[from].size == 1) return;
            split_.push_back(from);
        }
        if (groups_[from].parts[is_positive] == none) {
            const std::size_t part = new_group();
            groups_[from].parts[is_positive] = part;
        }
        --groups_[from].size;
        ++groups_[group_of_[column] = groups_[from].parts[is_positive]].size;
    }

    void end_row() {
        for (const std::size_t group : split_) {
            groups_[group].parts = {none, none};
            if (groups_[group].size == 0) unused_.push_back(group);
        }
        split_.clear();
    }

private:
    struct Group {
        std::size_t size = 0;
        std::array<std::size_t, 2> parts{none, none};  // where this row's -1 and +1 go
    };

    std::size_t new_group() {
        if (unused_.empty()) {
            groups_.emplace_back();
            return groups_.size() - 1;
        }
        const std::size_t group = unused_.back();
        unused_.pop_back();
        return group;
    }

    std::vector<std::size_t> group_of_;
    std::vector<Group> groups_;
    std::vector<std::size_t> split_, unused_;
};

}  // namespace

DistinctColumns::DistinctColumns(const CodeMatrix& code, bool merge_negated)
    : DistinctColumns(code, merge_negated, host_control()) {}

DistinctColumns::DistinctColumns(const CodeMatrix& code, bool merge_negated,
                                 const Control& control) {
    const std::size_t n_columns = code.n_columns;
    Groups groups(n_columns);
    // Each column's first non-zero entry, where negated columns merge.
    std::vector<std::int8_t> orientations(n_columns, merge_negated ? 0 : 1);
    in_order(code.n_classes, control, [&](std::size_t k) {
        const std::int8_t* row = code.entries.data() + k * n_columns;
        for (std::size_t j = 0; j < n_columns; ++j) {
            if (row[j] == 0) continue;
            if (orientations[j] == 0) orientations[j] = row[j];
            groups.move(j, row[j] == orientations[j]);
        }
        groups.end_row();
    });

    std::vector<std::size_t> position_of_group(groups.count(), none);
    for (std::size_t j = 0; j < n_columns; ++j) {
        std::size_t& place = position_of_group[groups.of(j)];
        if (place == none) {
            place = first.size();
            first.push_back(j);
        }
        position.push_back(place);
        sign.push_back(orientations[first[place]] == orientations[j] ? 1 : -1);
    }
}

}  // namespace ecoc
