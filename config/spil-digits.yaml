# Spil's exploration with k-means alone, and all his models, on the 1,797 small digits.
name: spil-digits

datasets:
  small-digits:
    source: digits
    metric: accuracy
    split: {kind: cv, folds: 5, repeats: 2, selection_folds: 0}
    explore: none

models:
  softmax: {representation: umap}
  one-vs-rest: {method: one_vs_rest, representation: umap}
  graph: {method: class_tree, split: kmeans, representation: umap}
  hybrid: {method: hybrid, of: [graph, one-vs-rest]}
  discriminant: {method: discriminant, of: [one-vs-rest]}
