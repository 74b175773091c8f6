method_definitions:
  # The methods that need the prior are told the true one. These get the best-bin estimate.
  upu-bbe:
    <<: &estimated {prior_param: prior, prior_from: bbe, seconds_per_fit: 1}
    class: posonly:UPUClassifier
    label: uPU + BBE
  nnpu-bbe: {<<: *estimated, class: "posonly:NNPUClassifier", label: nnPU + BBE}
  nnpu-linear-bbe:
    <<: *estimated
    class: posonly:NNPUClassifier
    params: {hidden_units: 0}
    label: nnPU, linear + BBE
  pusb-bbe: {<<: *estimated, class: "posonly:PUSBClassifier", label: PUSB + BBE}
  pu-extra-trees-bbe:
    <<: *estimated
    class: posonly:PUExtraTreesClassifier
    label: PU Extra Trees + BBE

  # A floor and a ceiling with trees, since most of the gap between two methods is their learner.
  unlabelled-as-negative-boosted:
    class: posonly:UnlabelledAsNegativeClassifier
    params:
      estimator: &boosting
        class: sklearn.ensemble:HistGradientBoostingClassifier
        params: {max_iter: 80, learning_rate: 0.08, max_depth: 5, max_features: 0.3}
    label: U as negative, boosted
  supervised-boosted: {<<: *boosting, supervised: true, label: Supervised boosting}

studies:
  field:
    title: The field's methods on ten real tables
    replicates: 1
    folds: 2
    jobs_by_rule: false
    scored_rows: unlabelled
    metrics: [average_precision, auc, f1, calibration_error, prior_error]
    cells:
      # Three in ten unlabelled rows are positive.
      - sources: &usual [adult, marketing, optdigits, texture, wine]
        sampling: {n_labelled: 400, prior: 0.3, n_unlabelled: 2000}
        labelling: &rules
          - {rule: random}
          - {rule: easy, params: {form: rank}}
          - {rule: hard}
          - {rule: feature}
          - {rule: subclass}
      - sources: *usual
        draw: {positives: 1000, negatives: 1400}
        labelling: &shares
          - {rule: random, share: 0.4}
          - {rule: easy, params: {form: rank}, share: 0.4}
          - {rule: hard, share: 0.4}
          - {rule: feature, share: 0.4}
          - {rule: subclass, share: 0.4}
      # Half are.
      - sources: &common [magic-unbinned, penbased, theorems-unproved]
        sampling: {n_labelled: 400, prior: 0.5, n_unlabelled: 1200}
        labelling: *rules
      - sources: *common
        draw: {positives: 1000, negatives: 600}
        labelling: *shares
      # One in twelve is.
      - sources: &rare [caravan, pageblock]
        sampling: {n_labelled: 120, prior: 0.08, n_unlabelled: 2250}
        labelling: *rules
      - sources: *rare
        draw: {positives: 300, negatives: 2070}
        labelling: *shares
    methods:
      [unlabelled-as-negative, unlabelled-as-negative-boosted, en-double, bsvm, bagging,
       upu, upu-bbe, nnpu, nnpu-bbe, nnpu-linear, nnpu-linear-bbe, pusb, pusb-bbe,
       pu-extra-trees, pu-extra-trees-bbe, pu-logistic, sar-em, lbe, tedn, dedpul, pulscar, pulsnar,
       bbe, tice, km2, elkan-noto-e1, auto, supervised-boosted]
    tables: {rows: [method], columns: [scheme, labelling]}
