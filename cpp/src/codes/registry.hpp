// Names to factories, for encoders and for decoders.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "base/require.hpp"
#include "ecoc/options.hpp"

namespace ecoc {

/// "a, b, c".
std::string join_names(const std::vector<std::string>& names);

bool is_auto(const std::string& name);

/// The entry of `known` that `name` means. Case and underscores are ignored, and Shogun's class
/// names work: `kind` "encoder" reads ECOCRandomDenseEncoder as random_dense. Refuses other names.
std::string resolve_name(const std::string& kind, const std::string& name,
                         const std::vector<std::string>& known);

/// `name` as a registry stores it. Refuses one that is malformed, or that means a built-in one.
std::string name_to_register(const std::string& kind, const std::string& name,
                             const std::vector<std::string>& built_in);

template <class Product>
class Registry {
public:
    using Factory = std::function<std::shared_ptr<const Product>(const Options&)>;

    Registry(std::string kind, const std::vector<std::pair<std::string, Factory>>& built_in)
        : kind_(std::move(kind)) {
        for (const auto& [name, factory] : built_in) {
            names_.push_back(name);
            factories_.push_back(factory);
        }
        built_in_ = names_;
    }

    /// In the order of registration.
    std::vector<std::string> names() const {
        const std::lock_guard<std::mutex> lock(mutex_);
        return names_;
    }

    /// Replaces an earlier factory of that name, unless it is built in.
    void add(const std::string& name, Factory factory) {
        const std::string stored = name_to_register(kind_, name, built_in_);
        require(bool(factory), "the factory is empty");
        const std::lock_guard<std::mutex> lock(mutex_);
        const std::size_t at = position(stored);
        if (at == names_.size()) {
            names_.push_back(stored);
            factories_.emplace_back();
        }
        factories_[at] = std::move(factory);
    }

    std::shared_ptr<const Product> create(const std::string& name, const Options& options) const {
        std::unique_lock<std::mutex> lock(mutex_);
        const Factory factory = factories_[position(resolve_name(kind_, name, names_))];
        lock.unlock();  // a factory may use the registry itself
        auto product = factory(options);
        if (!product) refuse("the factory of " + kind_ + " '" + name + "' returned nothing");
        return product;
    }

private:
    std::size_t position(const std::string& name) const {
        return std::size_t(std::find(names_.begin(), names_.end(), name) - names_.begin());
    }

    std::string kind_;
    std::vector<std::string> built_in_;
    mutable std::mutex mutex_;
    std::vector<std::string> names_;
    std::vector<Factory> factories_;
};

}  // namespace ecoc
