# Siebers's protocol, on a generated look-alike of his unpublished survey.
name: siebers

datasets:
  s-thing:
    source: s-thing
    metric: accuracy
    split: {kind: cv, folds: 10, repeats: 20, selection_folds: 0}
    claims:
      - {source: Siebers, text: Clustering improves naive Bayes (.575 to .788), kind: fewer_errors, model: nb-clustered, than: nb}
      - {source: Siebers, text: Clustering improves C4.5 (.896 to .910), kind: fewer_errors, model: c45-clustered, than: c45}
      - {source: Siebers, text: Clustering improves 3-NN (.909 to .918), kind: fewer_errors, model: 3nn-clustered, than: 3nn}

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
        clusterer: {name: kmedoids, n_clusters: 3, n_init: 100, max_iter: 1000}
  c45-clustered: {<<: [*c45, *medoids]}
  3nn-clustered: {<<: [*3nn, *medoids]}
