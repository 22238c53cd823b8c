#include "tune/model.hpp"

#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "tune/store.hpp"

namespace undula::tune {
namespace {

constexpr double kPull = 0.004;         // Towards the starting weights, in samples' worth.
constexpr double kLevelShare = 0.25;    // Of an error that a whole group has in common.
constexpr double kOutlierError = 0.02;  // Errors beyond this count in proportion, not squared.

double penalty(double error) {
  return 2 * kOutlierError * (std::hypot(error, kOutlierError) - kOutlierError);
}

double loss(std::span<const double> weights, const std::vector<double>& start,
            const std::vector<Sample>& samples) {
  double sum = 0;
  for (size_t i = 0; i < start.size(); ++i)
    sum += kPull * std::pow(std::log(weights[i] / start[i]), 2);
  std::vector<double> errors;
  for (size_t first = 0, last = 0; first < samples.size(); first = last) {
    errors.clear();
    double mean = 0;
    double fastest = samples[first].seconds;
    for (; last < samples.size() && samples[last].group == samples[first].group; ++last) {
      errors.push_back(std::log(samples[last].predict(weights) / samples[last].seconds));
      fastest = std::min(fastest, samples[last].seconds);
    }
    // It matters little just how bad a bad choice is.
    const auto importance = [&](size_t i) { return fastest / samples[first + i].seconds; };
    double total = 0;
    for (size_t i = 0; i < errors.size(); ++i) {
      mean += importance(i) * errors[i];
      total += importance(i);
    }
    mean /= total;
    for (size_t i = 0; i < errors.size(); ++i) {
      sum += importance(i) * (penalty(errors[i] - mean) + kLevelShare * penalty(mean));
    }
  }
  return sum;
}

}  // namespace

Model Model::from(std::string name, std::initializer_list<std::pair<const char*, double>> entries) {
  Model model{std::move(name), {}, {}};
  for (const auto& [label, weight] : entries) {
    model.labels.emplace_back(label);
    model.weights.push_back(weight);
  }
  return model;
}

Model fitted(Model model, const DeviceInfo& device) {
  const auto saved = load_result(runtime::Shelf::models, device, model.name);
  for (size_t i = 0; saved && i < model.labels.size(); ++i) {
    const auto entry = saved->find(model.labels[i]);
    if (entry != saved->end() && entry->is_number() && *entry > 0) model.weights[i] = *entry;
  }
  return model;
}

bool save(const Model& model, const DeviceInfo& device) {
  nlohmann::json weights;
  for (size_t i = 0; i < model.labels.size(); ++i) weights[model.labels[i]] = model.weights[i];
  return save_result(runtime::Shelf::models, device, model.name, weights);
}

// A pattern search on the logarithms of the weights, which keeps them positive.
std::vector<double> fit(const std::vector<double>& start, const std::vector<Sample>& samples) {
  constexpr int kRounds = 150;
  std::vector<double> weights = start;
  std::vector<double> steps(start.size(), 0.3);
  double best = loss(weights, start, samples);
  for (int round = 0; round < kRounds; ++round) {
    for (size_t i = 0; i < weights.size(); ++i) {
      std::vector<double> trial = weights;
      trial[i] *= std::exp(steps[i]);
      const double result = loss(trial, start, samples);
      if (result < best) {
        best = result;
        weights = trial;
        steps[i] *= 1.5;
      } else {
        steps[i] = std::copysign(std::max(0.7 * std::abs(steps[i]), 0.005), -steps[i]);
      }
    }
  }
  return weights;
}

double regret(std::span<const double> weights, const std::vector<Sample>& samples) {
  struct Group {
    double fastest = INFINITY, favoured = INFINITY, prediction = INFINITY;
  };
  std::map<int, Group> groups;
  for (const Sample& sample : samples) {
    Group& group = groups[sample.group];
    const double prediction = sample.predict(weights);
    group.fastest = std::min(group.fastest, sample.seconds);
    if (prediction < group.prediction) group = {group.fastest, sample.seconds, prediction};
  }
  double sum = 0;
  for (const auto& [number, group] : groups) sum += std::log(group.favoured / group.fastest);
  return std::exp(sum / static_cast<double>(std::max<size_t>(1, groups.size())));
}

}  // namespace undula::tune
