source_definitions:
  net: {kind: network, max_parents: 2, n_variables: 5}
studies:
  tiny:
    cells:
      - sources: [net]
        sampling: {n_labelled: [30], prior: [0.3], n_unlabelled: 100}
    methods: [pnb, wen-nb]
    replicates: 2
    folds: 2
