# Every named method, for studies, `posonly rank --method` and `make_method`.
# An entry has the keys of one under `method_definitions` in a config: see docs/config.md.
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
soft-label-svms:
  class: posonly:SoftLabelClassifier
  grid: {projection: [snob, pca], probability: [scale, mc, gmm], copies: [single, double]}
  variant_id: "{projection}-{probability}-{copies}"
  seconds_per_fit: 0.07
draft-tuneless-svms:
  class: posonly:TunelessBiasedSVC
  params: {costs: draft}
  grid: {probability: [scale, mc, gmm]}
  variant_id: "tuneless-{probability}"
  seconds_per_fit: 0.06
repaired-tuneless-svms:
  class: posonly:TunelessBiasedSVC
  params: {costs: repaired}
  grid: {probability: [scale, mc, gmm]}
  variant_id: "tuneless-{probability}-repaired"
  seconds_per_fit: 0.06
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
