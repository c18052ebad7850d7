# The study that the models in this folder came from. None of these files may be regenerated after a release.
baselines: false
datasets:
  classes:
    table: table.csv
    target: label
    costs: {"yes": {"no": 3}}
    split: &split {kind: holdout, selection_folds: 0}
    models: [auto, boosting, medoids, leaves, segments, pairs, hybrid, discriminant]
  numbers: {table: table.csv, target: a, task: regression, split: *split, models: [auto, boosting, segments]}
representations:
  map: [scale, {name: umap, n_epochs: 20}]
models:
  auto: {method: auto, try_flat: false, max_slice_size: 80}
  boosting: {learner: {name: boosting, max_iter: 2}}
  medoids: {method: clustered, learner: c45, clusterer: {name: kmedoids, n_clusters: 2}, view: map, calibrate: true}
  leaves: {method: clustered, learner: knn, clusterer: {name: tree_leaves, n_clusters: 2}}
  segments: {method: segmented, by: shop}
  tree: {method: class_tree}
  rest: {method: one_vs_rest}
  pairs: {method: one_vs_one}
  hybrid: {method: hybrid, of: [tree, rest]}
  discriminant: {method: discriminant, of: [rest]}
