# The default study: both papers' methods on data that needs no download.
# Every key is described in docs/config.md.
name: default
seed: 0

datasets:
  digits:
    source: digits
    # One selection fold keeps it quick. Leave `split` out for nested cross-validation.
    split: {kind: holdout, selection_folds: 1}
    models: [softmax, one-vs-rest, graph, searched-tree, clustered, svm, auto]
  s-thing-light:
    source: s-thing
    metric: accuracy
    split: {kind: cv, folds: 5, selection_folds: 0}
    models: [nb, nb-clustered, c45, c45-clustered, 3nn, 3nn-clustered]

# `constant`, `linear` and `boosting` join every study. To add a model, give it a name here and in
# a data set's list. A learner is a short name or any class's path, with its parameters beside it:
#   forest: {learner: {name: sklearn.ensemble.RandomForestClassifier, n_estimators: 200}}
models:
  # Spil: a tree over the classes, on a UMAP embedding.
  softmax: {representation: umap}
  one-vs-rest: {method: one_vs_rest, representation: umap}
  graph: {method: class_tree, split: kmeans, representation: umap}
  searched-tree: {method: class_tree}

  # Siebers: one model for each cluster of rows.
  clustered: {method: clustered, clusterer: {name: kmeans, n_clusters: 8}, overlap: 2, representation: none}
  nb: &nb {learner: naive_bayes, representation: minmax}
  c45: &c45 {learner: {name: c45, criterion: information_gain}, representation: minmax}
  3nn: &3nn {learner: knn, representation: minmax}
  nb-clustered: {<<: [*nb, &medoids {method: clustered, clusterer: {name: kmedoids, n_clusters: 3}}]}
  c45-clustered: {<<: [*c45, *medoids]}
  3nn-clustered: {<<: [*3nn, *medoids]}

  # Beyond the papers.
  svm: {learner: svm, representation: none, calibrate: true}
  auto: {method: auto}
