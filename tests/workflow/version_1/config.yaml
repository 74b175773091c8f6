# docs/studies.md describes every key.
version: 1
results: results
seed: 2012
default_studies: [demo, demo-bias]
tables: {decimals: 2, font_size: scriptsize}
pseudo_f: {study: calvo, source: synthetic-3}

studies:
  demo:
    title: Demo on synthetic problems
    replicates: 20
    metrics: [f1]
    cells:
      - sources: [synthetic-2]
        sampling: {n_labelled: [100, 1000], prior: [0.15, 0.45, 0.85]}
    methods: &calvo_methods
      [pnb, apnb, wpnb, sem-nb, wen-nb, wen-nb-uncorrected,
       ptan, aptan, wptan, sem-tan, wen-tan, wen-tan-uncorrected, auto-bayes]

  demo-bias:
    title: Demo of biased labelling
    replicates: 15
    metrics: [accuracy]
    cells:
      - sources: [gaussians]
        draw: {positives: 500, negatives: 500}
        labelling: {rule: distance, share: 0.2, bias: [0, 0.6, 1]}
    methods: [en-double, snob-scale-single, snob-mc-double, tuneless-mc-repaired]

  calvo:
    title: Positive Bayesian network classifiers (Calvo et al. 2012)
    replicates: 50
    block: 50
    folds: 5
    alpha: 0.01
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
    methods: *calvo_methods
    comparisons:
      paper:
        title: The paper's ten methods
        methods: [pnb, apnb, wpnb, sem-nb, wen-nb, ptan, aptan, wptan, sem-tan, wen-tan]
        metrics: [f1]

  youngs:
    title: Learning under biased labelling (Youngs, Shasha and Bonneau)
    replicates: 20
    block: 20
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
      [optimal, en-single, en-double, bsvm, snob-scale-single, snob-scale-double, snob-mc-single,
       snob-mc-double, snob-gmm-single, snob-gmm-double, pca-scale-single, pca-scale-double,
       pca-mc-single, pca-mc-double, pca-gmm-single, pca-gmm-double, tuneless-scale, tuneless-mc,
       tuneless-gmm, tuneless-scale-repaired, tuneless-mc-repaired, tuneless-gmm-repaired, auto]
    selection:
      candidates:
        [snob-scale-single, snob-scale-double, snob-mc-single, snob-mc-double, snob-gmm-single,
         snob-gmm-double, pca-scale-single, pca-scale-double, pca-mc-single, pca-mc-double,
         pca-gmm-single, pca-gmm-double]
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
        methods:
          [bsvm, tuneless-scale, tuneless-mc, tuneless-gmm, tuneless-scale-repaired,
           tuneless-mc-repaired, tuneless-gmm-repaired]
        metrics: [accuracy, auc]

source_definitions:
  synthetic-2: {kind: network, max_parents: 2, label: Synthetic (2 parents)}
  synthetic-3: {kind: network, max_parents: 3, label: Synthetic (3 parents)}
  synthetic-4: {kind: network, max_parents: 4, label: Synthetic (4 parents)}
  acceptor-coding: {kind: splice, site: acceptor, decoys: coding, label: Acceptor sites (coding)}
  acceptor-intron: {kind: splice, site: acceptor, decoys: intron, label: Acceptor sites (intron)}
  donor-coding: {kind: splice, site: donor, decoys: coding, label: Donor sites (coding)}
  donor-intron: {kind: splice, site: donor, decoys: intron, label: Donor sites (intron)}
  magic: {kind: magic, label: Magic}
  nursery: {kind: nursery, label: Nursery}
  gaussians: {kind: gaussians, label: Two Gaussians}
  ads: {kind: advertisements, label: Advertisements}
  tcdb:
    kind: tcdb
    label: TCDB
    prepare: [class: "posonly:TrainingVocabulary", class: "sklearn.preprocessing:Normalizer"]
  theorems:
    kind: theorems
    positive: heuristic-5
    label: Theorems
    prepare: [class: "sklearn.preprocessing:StandardScaler"]
  theorems-unproved:
    kind: theorems
    positive: unproved
    label: Unproved theorems
    prepare: [class: "sklearn.preprocessing:StandardScaler"]

method_definitions:
  pnb:
    class: posonly:PositiveBayesClassifier
    params: {structure: naive, prior: 0.5}
    label: PBC
    group: Naive Bayes based
    seconds_per_fit: 0.002
  apnb:
    class: posonly:AveragedPositiveBayesClassifier
    params: {structure: naive, alpha: 10, beta: 10}
    label: APBC
    group: Naive Bayes based
    seconds_per_fit: 0.002
  wpnb:
    class: posonly:WrapperPositiveBayesClassifier
    params: {structure: naive}
    label: wPBC
    group: Naive Bayes based
    seconds_per_fit: 0.005
  sem-nb:
    class: posonly:SpyEMClassifier
    params: {structure: naive}
    label: sEM
    group: Naive Bayes based
    seconds_per_fit: 0.004
  wen-nb:
    class: posonly:ElkanNotoClassifier
    params: {structure: naive}
    label: wEN
    group: Naive Bayes based
    seconds_per_fit: 0.002
  wen-nb-uncorrected:
    class: posonly:ElkanNotoClassifier
    params: {structure: naive, corrected: false}
    label: wEN-u
    group: Naive Bayes based
    seconds_per_fit: 0.002
  ptan:
    class: posonly:PositiveBayesClassifier
    params: {structure: tan, prior: 0.5}
    label: PBC
    group: TAN based
    seconds_per_fit: 0.002
  aptan:
    class: posonly:AveragedPositiveBayesClassifier
    params: {structure: tan, alpha: 10, beta: 10}
    label: APBC
    group: TAN based
    seconds_per_fit: 0.002
  wptan:
    class: posonly:WrapperPositiveBayesClassifier
    params: {structure: tan}
    label: wPBC
    group: TAN based
    seconds_per_fit: 0.013
  sem-tan:
    class: posonly:SpyEMClassifier
    params: {structure: tan}
    label: sEM
    group: TAN based
    seconds_per_fit: 0.005
  wen-tan:
    class: posonly:ElkanNotoClassifier
    params: {structure: tan}
    label: wEN
    group: TAN based
    seconds_per_fit: 0.003
  wen-tan-uncorrected:
    class: posonly:ElkanNotoClassifier
    params: {structure: tan, corrected: false}
    label: wEN-u
    group: TAN based
    seconds_per_fit: 0.003
  auto-bayes:
    class: posonly:AutoPUClassifier
    params: {learners: bayes}
    population_param: target
    seconds_per_fit: 0.02
  optimal:
    class: posonly:WeightedLinearSVC
    supervised: true
    seconds_per_fit: 0.04
  en-single:
    class: posonly:ElkanNotoClassifier
    params: {copies: single, estimator: {class: "posonly:WeightedLinearSVC"}}
    seconds_per_fit: 0.06
  en-double:
    class: posonly:ElkanNotoClassifier
    params: {copies: double, estimator: {class: "posonly:WeightedLinearSVC"}}
    seconds_per_fit: 0.06
  bsvm:
    class: posonly:BiasedSVC
    seconds_per_fit: 2.5
  snob-scale-single:
    class: posonly:SoftLabelClassifier
    params: {projection: snob, probability: scale, copies: single}
    seconds_per_fit: 0.05
  snob-scale-double:
    class: posonly:SoftLabelClassifier
    params: {projection: snob, probability: scale, copies: double}
    seconds_per_fit: 0.05
  snob-mc-single:
    class: posonly:SoftLabelClassifier
    params: {projection: snob, probability: mc, copies: single}
    seconds_per_fit: 0.05
  snob-mc-double:
    class: posonly:SoftLabelClassifier
    params: {projection: snob, probability: mc, copies: double}
    seconds_per_fit: 0.05
  snob-gmm-single:
    class: posonly:SoftLabelClassifier
    params: {projection: snob, probability: gmm, copies: single}
    seconds_per_fit: 0.12
  snob-gmm-double:
    class: posonly:SoftLabelClassifier
    params: {projection: snob, probability: gmm, copies: double}
    seconds_per_fit: 0.12
  pca-scale-single:
    class: posonly:SoftLabelClassifier
    params: {projection: pca, probability: scale, copies: single}
    seconds_per_fit: 0.05
  pca-scale-double:
    class: posonly:SoftLabelClassifier
    params: {projection: pca, probability: scale, copies: double}
    seconds_per_fit: 0.05
  pca-mc-single:
    class: posonly:SoftLabelClassifier
    params: {projection: pca, probability: mc, copies: single}
    seconds_per_fit: 0.05
  pca-mc-double:
    class: posonly:SoftLabelClassifier
    params: {projection: pca, probability: mc, copies: double}
    seconds_per_fit: 0.05
  pca-gmm-single:
    class: posonly:SoftLabelClassifier
    params: {projection: pca, probability: gmm, copies: single}
    seconds_per_fit: 0.12
  pca-gmm-double:
    class: posonly:SoftLabelClassifier
    params: {projection: pca, probability: gmm, copies: double}
    seconds_per_fit: 0.12
  tuneless-scale:
    class: posonly:TunelessBiasedSVC
    params: {probability: scale, costs: draft}
    seconds_per_fit: 0.04
  tuneless-mc:
    class: posonly:TunelessBiasedSVC
    params: {probability: mc, costs: draft}
    seconds_per_fit: 0.04
  tuneless-gmm:
    class: posonly:TunelessBiasedSVC
    params: {probability: gmm, costs: draft}
    seconds_per_fit: 0.1
  tuneless-scale-repaired:
    class: posonly:TunelessBiasedSVC
    params: {probability: scale, costs: repaired}
    seconds_per_fit: 0.04
  tuneless-mc-repaired:
    class: posonly:TunelessBiasedSVC
    params: {probability: mc, costs: repaired}
    seconds_per_fit: 0.04
  tuneless-gmm-repaired:
    class: posonly:TunelessBiasedSVC
    params: {probability: gmm, costs: repaired}
    seconds_per_fit: 0.1
  auto-biased:
    class: posonly:AutoPUClassifier
    params: {labelling: biased}
    population_param: target
    seconds_per_fit: 0.5
  auto:
    class: posonly:AutoPUClassifier
    params: {learners: all}
    population_param: target
    seconds_per_fit: 2
