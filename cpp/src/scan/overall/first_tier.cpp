#include "scan/overall/first_tier.hpp"

#include <algorithm>
#include <utility>

#include "runtime/parallel.hpp"

namespace omicsieve::scanning {

using linalg::DenseF;
using linalg::LowerTriangleF;

namespace {

// Entries that share a unit. Those of a strip stay in the nearest cache while every gene passes.
constexpr Index kChunk = 512, kChunkWords = kChunk / kSamplesPerWord;

using Chunk = Eigen::Map<const Eigen::ArrayXf>;

}  // namespace

FirstTier::FirstTier(const std::array<std::vector<const kernels::Gram*>, 3>& layers, Index samples,
                     double layer_weight)
    : layer_weight_(float(layer_weight)), scores_(samples) {
  entries_ = scores_.values().size();
  for (std::size_t layer = 0; layer < triangles_.size(); ++layer) {
    triangles_[layer].resize(layers[layer].size());
    made_[layer].resize(layers[layer].size());
    runtime::parallel_for(Index(layers[layer].size()), [&](Index gene) {
      const kernels::Gram* gram = layers[layer][gene];
      triangles_[layer][gene] = gram ? gram->triangle(made_[layer][gene]).values().data() : nullptr;
    });
  }

  const auto genes = Index(layers[2].size());
  const Index padded = round_up(genes, kGroup), chunks = (entries_ + kChunk - 1) / kChunk;
  panels_.resize(kChunkWords * padded, chunks);
  units_ = DenseF::Zero(padded, chunks);
  runtime::parallel_for(padded / kGroup, [&](Index group) {
    const Index first = group * kGroup, width = std::min(kGroup, genes - first);
    std::vector<LowerTriangleF> made(width);
    std::vector<const float*> triangles;
    for (Index lane = 0; lane < width; ++lane) {
      triangles.push_back(layers[2][first + lane]->triangle(made[lane]).values().data());
    }
    Eigen::MatrixX<Word> words = Eigen::MatrixX<Word>::Zero(kChunkWords, kGroup);
    linalg::VectorF values(kChunk);
    for (Index chunk = 0; chunk < chunks; ++chunk) {
      const Index length = chunk_length(chunk);
      for (Index lane = 0; lane < width; ++lane) {
        values.head(length) = 1 + layer_weight_ * Chunk(triangles[lane] + chunk * kChunk, length);
        units_(first + lane, chunk) = write_words(values.head(length), &words(0, lane));
      }
      Eigen::MatrixX<Word>::Map(&panels_(kChunkWords * first, chunk), kGroup, kChunkWords) =
          words.transpose();
    }
  });
  statistics_.resize(padded, round_up(Index(layers[0].size() * layers[1].size()), kStrip));
}

Index FirstTier::chunk_length(Index chunk) const {
  return std::min(kChunk, entries_ - chunk * kChunk);
}

void FirstTier::multiply(Index first_pair, Index pairs) {
  const auto seconds = Index(triangles_[1].size());
  const Index last_pair = Index(triangles_[0].size()) * seconds - 1;
  linalg::VectorF scored(kChunk), values(kChunk);
  std::array<Word, kStrip * kChunkWords> left;
  std::array<float, kStrip> left_units;
  StripValues products;
  for (Index chunk = 0; chunk < panels_.cols(); ++chunk) {
    runtime::checkpoint();
    const Index start = chunk * kChunk, length = chunk_length(chunk);
    const Index words = length / kSamplesPerWord;
    Index scored_gene = -1;
    for (Index strip = first_pair; strip < first_pair + pairs; strip += kStrip) {
      for (Index k = 0; k < kStrip; ++k) {
        const Index pair = std::min(strip + k, last_pair), first = pair / seconds,
                    second = pair % seconds;
        if (std::exchange(scored_gene, first) != first) {
          scored.head(length) = scores_.values().segment(start, length);
          if (const float* kernel = triangles_[0][first]) {
            scored.head(length).array() *= 1 + layer_weight_ * Chunk(kernel + start, length);
          }
        }
        values.head(length) = scored.head(length).array() *
                              (1 + layer_weight_ * Chunk(triangles_[1][second] + start, length));
        left_units[k] = write_words(values.head(length), &left[k * words]);
      }
      for (Index gene = 0; gene < statistics_.rows(); gene += kGroup) {
        multiply_strip(left.data(), &panels_(kChunkWords * gene, chunk), words, products);
        const GroupValues units(&units_(gene, chunk));
        for (Index k = 0; k < kStrip; ++k) {
          GroupValues::Map(&statistics_(gene, strip + k)) +=
              left_units[k] * units * products.col(k);
        }
      }
    }
  }
}

const DenseF& FirstTier::statistics(const linalg::Dense& score_matrix) {
  // An entry below its panel's square stands for its mirror image too.
  for (Index j = 0; j < scores_.size(); ++j) {
    auto column = scores_.column(j);
    column = 2 * score_matrix.col(j).tail(column.size()).cast<float>();
    column.head(std::min(LowerTriangleF::width, column.size())) /= 2;
  }
  // S sums to zero, so the 1 in E₁∘E₂∘E₃ = 1 + M adds nothing.
  // Every task reads all the panels, so tasks are as few and as equal as the threads allow. No
  // statistic depends on where they end.
  constexpr Index most_strips = 64;
  const Index strips = statistics_.cols() / kStrip;
  const Index tasks = round_up((strips + most_strips - 1) / most_strips, runtime::thread_count());
  runtime::parallel_tiles(statistics_.cols(), (strips + tasks - 1) / tasks * kStrip,
                          [&](Index first, Index count) {
                            statistics_.middleCols(first, count).setZero();
                            multiply(first, count);
                          });
  return statistics_;
}

}  // namespace omicsieve::scanning
