studies:
  youngs:
    title: Learning under biased labelling (Youngs, Shasha and Bonneau)
    replicates: 20
    block: 20
    jobs_by_rule: false
    metrics: [accuracy, auc, precision]
    cells:
      - sources: [gaussians]
        draw: {positives: 500, negatives: 500}
        labelling: {rule: distance, share: 0.2, bias: [0, 0.2, 0.4, 0.6, 0.8, 1]}
      - sources: [tcdb]
        replicates: 5
        labelling:
          - {name: original, rule: given}
          - {rule: exchanged}
          - {rule: correlation, share: 0.1}
          - {name: fungi-plant, rule: group, groups: [YEAST, SCHPO, ARATH]}
          - {name: mammals, rule: group, groups: [HUMAN, RAT, MOUSE]}
          - {name: e-coli, rule: group, groups: [ECOLI]}
          - {name: enteric, rule: group, groups: [ECOLI, ECO57, ECOL6, SHIFL]}
          - {name: five-species, rule: group, groups: [ECOLI, YEAST, HUMAN, BACSU, RAT]}
      - sources: [ads, theorems, theorems-unproved]
        labelling: {rule: correlation, share: 0.2}
    methods:
      [optimal, en-single, en-double, bsvm, soft-label-svms, draft-tuneless-svms,
       repaired-tuneless-svms, auto]
    test_upper_bounds: true
    selection:
      candidates: [soft-label-svms]
      baselines: [en-double, bsvm]
    comparisons:
      pu-methods:
        title: Every PU method, with the upper bound left out of the tests
        reference: [optimal]
        metrics: [accuracy, auc]
      draft-figure-1:
        title: The draft's Figure 1
        <<: &showcase
          methods: [en-single, en-double, bsvm,
                    snob-scale-single, snob-mc-single, snob-mc-double, pca-gmm-single]
          reference: [optimal]
          metrics: [accuracy, auc]
        cells: {source: gaussians}
      draft-tables-1-2: {<<: *showcase, title: The draft's Tables 1 and 2, cells: {source: tcdb}}
      draft-figure-4: {<<: *showcase, title: The draft's Figure 4, cells: {source: ads}}
      draft-figure-5:
        <<: *showcase
        title: The draft's Figure 5
        cells: {source: [theorems, theorems-unproved]}
      draft-tables-3-4:
        title: The draft's Tables 3 and 4, tuneless against tuned
        methods: [bsvm, draft-tuneless-svms, repaired-tuneless-svms]
        metrics: [accuracy, auc]
