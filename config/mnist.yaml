# Spil's models on MNIST, beside the automatic search and strong flat baselines.
# Without internet, set SLICEWISE_DATA_MIRROR to a folder or URL that holds mnist/.
name: mnist

datasets:
  mnist:
    source: mnist
    metric: accuracy
    split: {kind: given, selection_folds: 1}
    claims:
      - {source: Spil (2021), text: The Graph Model makes 20% fewer errors than one-vs-rest, kind: fewer_errors, model: graph, than: one-vs-rest, by: 0.2}
      # He does not define the baseline, so both likely readings are tested.
      - {source: Spil (2021), text: It makes 50% fewer errors than a linear model without UMAP, kind: fewer_errors, model: graph, than: linear, by: 0.5}
      - {source: Spil (2021), text: It makes 50% fewer errors than softmax on the same embedding, kind: fewer_errors, model: graph, than: softmax, by: 0.5}
      - {source: Spil (2021), text: Hybrid adds nothing to one-vs-rest, kind: no_gain, model: hybrid, than: one-vs-rest, by: 0.003}
      - {source: Spil (2021), text: Discriminant adds nothing to one-vs-rest, kind: no_gain, model: discriminant, than: one-vs-rest, by: 0.003}
      - {source: Spil (2021), text: "The root sets {4, 7, 9} apart", kind: root_split, model: graph, classes: [4, 7, 9]}

representations:
  umap-64: [{name: umap, n_components: 64}]
  axes: [{name: pca, n_components: 64}, scale]
  pca: [{name: pca, n_components: 48}, unit_rows]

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
