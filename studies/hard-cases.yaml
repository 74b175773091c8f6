# The problems that analysts bring. No data set takes a row of its source twice, but for the twins.
source_definitions:
  adult-mixed: {kind: public, name: adult, positive: ">50K", label: Adult (mixed columns)}
  # Fewer positive classes leave enough negatives for the cases rare and weak.
  texture-2: {kind: public, name: texture, positive: 2, label: Texture (class 2)}
  optdigits-8: {kind: public, name: optdigits, positive: 8, label: Optical digits (8)}
  marketing-9: {kind: public, name: marketing, positive: 9, label: Marketing (top band)}
  marketing-5: {kind: public, name: marketing, positive: 5, label: Marketing (middle band)}

method_definitions:
  # U as negative. These learners take sparse rows, and the encoder gives them a mixed table.
  forest-out-of-fold:
    class: sklearn.pipeline:Pipeline
    params:
      steps:
        - [encoder, {class: "posonly:NumericEncoder"}]
        - - forest
          - class: sklearn.ensemble:RandomForestClassifier
            params: {n_estimators: 60, min_samples_leaf: 5}
    label: U as negative, forest
    out_of_fold: true
    seconds_per_fit: 1
  boosting-out-of-fold:
    class: sklearn.pipeline:Pipeline
    params:
      steps:
        - [encoder, {class: "posonly:NumericEncoder"}]
        - - boosting
          - class: sklearn.ensemble:GradientBoostingClassifier
            params:
              {n_estimators: 60, max_depth: 4, min_samples_leaf: 10, max_features: sqrt}
    label: U as negative, boosting
    out_of_fold: true
    seconds_per_fit: 1

studies:
  hard-cases:
    title: Twelve hard cases
    protocol: transductive
    replicates: 1
    jobs_by_rule: false
    jobs_by_entry: false
    metrics: [average_precision, f1, prior_error, interval_coverage, interval_width]
    methods: [auto, auto-biased, forest-out-of-fold, boosting-out-of-fold]
    cells:
      # The comments count known positives, hidden positives and negatives.
      - case: usual  # 300, 450, 1,050
        sources: &tables
          [magic-unbinned, adult-mixed, penbased, texture,
           optdigits, marketing, wine, theorems-unproved, nursery, donor-intron, acceptor-coding]
        sampling: &usual {n_labelled: 300, prior: 0.3, n_unlabelled: 1500}

      - case: rare  # 50, 100, 4,900
        sources: [magic-unbinned, adult-mixed, penbased, texture-2, optdigits-8, marketing-9, nursery]
        sampling: {n_labelled: 50, prior: 0.02, n_unlabelled: 5000}
      - case: rare  # scaled by 0.98, for 4,898 negatives
        sources: wine
        sampling: {n_labelled: 49, prior: 0.02, n_unlabelled: 4900}
      - case: rare  # by 0.7, for 3,564
        sources: theorems-unproved
        sampling: {n_labelled: 35, prior: 0.02, n_unlabelled: 3500}

      - case: few  # 20, 300, 1,200
        sources: *tables
        sampling: {n_labelled: 20, prior: 0.2, n_unlabelled: 1500}

      - case: none hidden  # 300, 0, 1,200
        sources: *tables
        sampling: {n_labelled: 300, prior: 0, n_unlabelled: 1200}

      - case: large  # 3,000, 3,000, 9,000
        sources: adult-mixed
        sampling: {n_labelled: 3000, prior: 0.25, n_unlabelled: 12000}
      # No other table has the rows, so the case is scaled down for each.
      - case: large  # by 2/3
        sources: [magic-unbinned, nursery]
        sampling: {n_labelled: 2000, prior: 0.25, n_unlabelled: 8000}
      - case: large  # by 0.6
        sources: penbased
        sampling: {n_labelled: 1800, prior: 0.25, n_unlabelled: 7200}
      - case: large  # by 0.3
        sources: [optdigits, marketing, theorems-unproved]
        sampling: {n_labelled: 900, prior: 0.25, n_unlabelled: 3600}
      - case: large  # by 0.22
        sources: [texture, wine]
        sampling: {n_labelled: 660, prior: 0.25, n_unlabelled: 2640}

      - case: wide  # 65, 70, 630
        sources: *tables
        sampling: &wide {n_labelled: 65, prior: 0.1, n_unlabelled: 700}
        alter: {noise_columns: 1000}
      - case: wide
        sources: [ads, tcdb]
        sampling: *wide

      - case: twins  # 100, 150 and 450 entities
        sources: *tables
        sampling: &entities {n_labelled: 100, prior: 0.25, n_unlabelled: 600}
        alter: {copies: 3, noise_columns: 1}
      - case: twins
        sources: randhie
        sampling: *entities
        unit: group

      - case: weak  # 100, 248, 5,474: all of Caravan
        sources: [caravan, marketing-5, theorems]
        sampling: {n_labelled: 100, prior: 0.0433, n_unlabelled: 5722}

      - case: no signal
        sources: *tables
        sampling: *usual
        alter: {shuffle: true}

      # 300, 450, 1,050 again. The hidden positives are those that the rule passed over.
      - case: "bias: easy"
        sources: *tables
        draw: &sample {positives: 750, negatives: 1050}
        labelling: {rule: easy, params: {form: rank}, share: 0.4}
      - case: "bias: feature"
        sources: *tables
        draw: *sample
        labelling: {rule: feature, params: {direction: [rising, falling]}, share: 0.4}
      - case: "bias: subclass"
        sources: *tables
        draw: *sample
        labelling: {rule: subclass, share: 0.4}
    tables: {rows: [case, source], columns: [method]}
    figures: {x: case}
    comparisons:
      developed:
        title: Tables for development
        cells: {source: [magic-unbinned, adult-mixed, penbased, texture, texture-2, ads, caravan]}
      confirmed:
        title: Tables for confirmation
        cells:
          source:
            [optdigits, optdigits-8, marketing, marketing-9, marketing-5, wine, theorems-unproved,
             theorems, nursery, tcdb, randhie, donor-intron, acceptor-coding]
