# When does clustering help? Siebers's three learners on seven UCI tables, and on generated data
# whose clusters go from distinct to merged. Set SLICEWISE_DATA_MIRROR to a folder or URL that
# holds the tables, as described in docs/papers.md.
name: when-clustering-helps

datasets:
  letter:
    table: ${SLICEWISE_DATA_MIRROR}/tables/letter.csv
    <<: &table {target: class, metric: accuracy, split: &split {kind: cv, folds: 5, selection_folds: 0}}
  pendigits: {<<: *table, table: "${SLICEWISE_DATA_MIRROR}/tables/pendigits.csv"}
  satimage: {<<: *table, table: "${SLICEWISE_DATA_MIRROR}/tables/satimage.csv"}
  optdigits: {<<: *table, table: "${SLICEWISE_DATA_MIRROR}/tables/optdigits.csv"}
  segment: {<<: *table, table: "${SLICEWISE_DATA_MIRROR}/tables/segment.csv"}
  vowel: {<<: *table, table: "${SLICEWISE_DATA_MIRROR}/tables/vowel.csv"}
  vehicle: {<<: *table, table: "${SLICEWISE_DATA_MIRROR}/tables/vehicle.csv"}
  blobs-8: {source: blobs, separation: 8, metric: accuracy, split: *split}
  blobs-5: {source: blobs, separation: 5, metric: accuracy, split: *split}
  blobs-3: {source: blobs, separation: 3, metric: accuracy, split: *split}
  blobs-2: {source: blobs, separation: 2, metric: accuracy, split: *split}
  blobs-1: {source: blobs, separation: 1, metric: accuracy, split: *split}
  blobs-0: {source: blobs, separation: 0, metric: accuracy, split: *split}

models:
  nb: &nb {learner: naive_bayes, representation: minmax}
  c45: &c45
    learner: {name: c45, criterion: information_gain, confidence: 0.25}
    representation: minmax
  3nn: &3nn {learner: {name: knn, n_neighbors: 3, weights: distance}, representation: minmax}
  nb-clustered:
    <<:
      - *nb
      - &medoids
        method: clustered
        clusterer: {name: kmedoids, n_clusters: 3, n_init: 10}
  c45-clustered: {<<: [*c45, *medoids]}
  3nn-clustered: {<<: [*3nn, *medoids]}
