pseudo_f: {study: calvo, source: synthetic-3}

studies:
  calvo:
    title: Positive Bayesian network classifiers (Calvo et al. 2012)
    replicates: 50
    block: 50
    folds: 5
    alpha: 0.01
    keep_scores: false  # they would be a billion numbers
    metrics: [f1, f1_unlabelled]
    cells:
      - sources: [synthetic-2, synthetic-3, synthetic-4]
        sampling:
          n_labelled: [100, 500, 1000, 5000]
          prior: [0.05, 0.15, 0.25, 0.35, 0.45, 0.55, 0.65, 0.75, 0.85, 0.95]
          n_unlabelled: 5000
      - sources: [acceptor-coding, acceptor-intron, donor-coding, donor-intron, magic]
        sampling:
          n_labelled: [100, 500, 1000]
          prior: &tenths [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
          n_unlabelled: 5000
      - sources: [nursery]
        sampling: {n_labelled: [100, 200, 300], prior: *tenths, n_unlabelled: 5000}
    methods:
      [pnb, apnb, wpnb, sem-nb, wen-nb, wen-nb-uncorrected,
       ptan, aptan, wptan, sem-tan, wen-tan, wen-tan-uncorrected, auto-bayes]
    comparisons:
      paper:
        title: The paper's ten methods
        methods: [pnb, apnb, wpnb, sem-nb, wen-nb, ptan, aptan, wptan, sem-tan, wen-tan]
        metrics: [f1]
