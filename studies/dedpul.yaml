method_definitions:
  tice-ivanov:
    class: posonly:TIcEEstimator
    params: {n_folds: 10, delta: 0.2}
    label: TIcE, as in the paper
    seconds_per_fit: 0.2

studies:
  dedpul:
    title: Estimating the prior and classifying U (Ivanov 2020)
    replicates: 10
    protocol: transductive
    scored_rows: unlabelled
    metrics: [prior_error, accuracy]
    alpha: 0.05  # ten replicates can hardly reach 0.01
    correction: holm
    cells:  # U's size is the paper's, and differs from one prior to the next
      - {sources: [wine], sampling: {n_labelled: 500, prior: 0.05, n_unlabelled: 5155}}
      - {sources: [wine], sampling: {n_labelled: 500, prior: 0.25, n_unlabelled: 4396}}
      - {sources: [wine], sampling: {n_labelled: 500, prior: 0.5, n_unlabelled: 2198}}
      - {sources: [wine], sampling: {n_labelled: 500, prior: 0.75, n_unlabelled: 1465}}
      - {sources: [wine], sampling: {n_labelled: 500, prior: 0.95, n_unlabelled: 1156}}
      - {sources: [pageblock], sampling: {n_labelled: 100, prior: 0.05, n_unlabelled: 4680}}
      - {sources: [pageblock], sampling: {n_labelled: 100, prior: 0.25, n_unlabelled: 1840}}
      - {sources: [pageblock], sampling: {n_labelled: 100, prior: 0.5, n_unlabelled: 920}}
      - {sources: [pageblock], sampling: {n_labelled: 100, prior: 0.75, n_unlabelled: 612}}
      - {sources: [pageblock], sampling: {n_labelled: 100, prior: 0.95, n_unlabelled: 480}}
      - {sources: [concrete], sampling: {n_labelled: 100, prior: 0.05, n_unlabelled: 568}}
      - {sources: [concrete], sampling: {n_labelled: 100, prior: 0.25, n_unlabelled: 720}}
      - {sources: [concrete], sampling: {n_labelled: 100, prior: 0.5, n_unlabelled: 780}}
      - {sources: [concrete], sampling: {n_labelled: 100, prior: 0.75, n_unlabelled: 520}}
      - {sources: [concrete], sampling: {n_labelled: 100, prior: 0.95, n_unlabelled: 400}}
    methods: [dedpul, tice, tice-ivanov, km2, nnpu]
    figures: {x: prior}
