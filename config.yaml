# yaml-language-server: $schema=config.schema.json
# The papers' studies and all built-in methods and sources come with posonly. Add your own here,
# under `studies`, `method_definitions` and `source_definitions`; the manual describes every key.
version: 3
results: results
seed: 2012
default_studies: [demo, demo-bias]
tables: {decimals: 2, font_size: scriptsize}

studies:
  demo:
    title: Demo on synthetic problems
    replicates: 20
    metrics: [f1]
    keep_scores: false  # F needs only counts; remove this for metrics such as average_precision
    cells:
      - sources: [synthetic-2]
        sampling: {n_labelled: [100, 1000], prior: [0.15, 0.45, 0.85]}
    methods:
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
