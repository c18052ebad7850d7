# The MNIST study's models on Fashion-MNIST.
# Without internet, set SLICEWISE_DATA_MIRROR to a folder or URL that holds fashion-mnist/.
name: fashion

datasets:
  fashion:
    source: fashion-mnist
    metric: accuracy
    split: {kind: given, selection_folds: 1}

representations:
  umap-64: [{name: umap, n_components: 64}]
  axes: [{name: pca, n_components: 64}, scale]
  pca: [{name: slicewise.estimators.auto.features.KernelFeatures, standardise: false, n_axes: 200, whiten: 0.5, unit_rows: true}]

models:
  softmax: {representation: umap-64}
  one-vs-rest: {method: one_vs_rest, representation: umap-64}
  graph: {method: class_tree, split: kmeans, representation: umap-64}
  hybrid: {method: hybrid, of: [graph, one-vs-rest]}
  discriminant: {method: discriminant, of: [one-vs-rest]}
  auto: {method: auto}
  # On edges and textures in place of pixels. The study adds each one's flat twin.
  auto-pictures: {method: auto, representation: pictures}
  graph-pictures: {method: class_tree, split: kmeans, representation: pictures}
  svm: {learner: {name: svm, C: 10, cache_size: 2000}, representation: pca}
  # The usual baselines, on axes instead of 784 pixels.
  linear: {learner: linear, representation: axes}
  boosting: {learner: boosting, representation: pca}
