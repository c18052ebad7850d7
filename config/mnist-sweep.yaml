# Spil's sweep over embedding sizes. Add a size with a representation and its two models.
name: mnist-sweep

datasets:
  mnist-sweep:
    source: mnist
    metric: accuracy
    split: {kind: given, selection_folds: 0}
    claims:
      - {text: 64 dimensions are stable against 32, kind: no_gain, model: graph-32, than: graph-64, by: 0.003}
      - {text: 64 dimensions are stable against 128, kind: no_gain, model: graph-128, than: graph-64, by: 0.003}

representations:
  umap-2: [{name: umap, n_components: 2}]
  umap-4: [{name: umap, n_components: 4}]
  umap-8: [{name: umap, n_components: 8}]
  umap-16: [{name: umap, n_components: 16}]
  umap-32: [{name: umap, n_components: 32}]
  umap-64: [{name: umap, n_components: 64}]
  umap-128: [{name: umap, n_components: 128}]

models:
  graph-2: {method: class_tree, split: kmeans, representation: umap-2}
  softmax-2: {representation: umap-2}
  graph-4: {method: class_tree, split: kmeans, representation: umap-4}
  softmax-4: {representation: umap-4}
  graph-8: {method: class_tree, split: kmeans, representation: umap-8}
  softmax-8: {representation: umap-8}
  graph-16: {method: class_tree, split: kmeans, representation: umap-16}
  softmax-16: {representation: umap-16}
  graph-32: {method: class_tree, split: kmeans, representation: umap-32}
  softmax-32: {representation: umap-32}
  graph-64: {method: class_tree, split: kmeans, representation: umap-64}
  softmax-64: {representation: umap-64}
  graph-128: {method: class_tree, split: kmeans, representation: umap-128}
  softmax-128: {representation: umap-128}
  # The usual baselines, on an embedding instead of 784 pixels.
  linear: {learner: linear, representation: umap-16}
  boosting: {learner: boosting, representation: umap-16}
