# Every named method, for studies, `posonly rank --method` and `make_method`.
# An entry has the keys of one under `method_definitions` in a config: see docs/reference/config.md.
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
  takes_groups: true
  seconds_per_fit: 0.03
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
  takes_groups: true
  seconds_per_fit: 0.5
auto:
  class: posonly:AutoPUClassifier
  params: {learners: all}
  population_param: target
  takes_groups: true
  seconds_per_fit: 2
unlabelled-as-negative:
  class: posonly:UnlabelledAsNegativeClassifier
  label: U as negative
  seconds_per_fit: 0.01
upu:
  class: posonly:UPUClassifier
  label: uPU
  prior_param: prior
  seconds_per_fit: 0.02
nnpu:
  class: posonly:NNPUClassifier
  label: nnPU
  prior_param: prior
  out_of_fold: true
  seconds_per_fit: 0.3
nnpu-linear:
  class: posonly:NNPUClassifier
  params: {hidden_units: 0}
  label: nnPU, linear
  prior_param: prior
  seconds_per_fit: 0.06
pusb:
  class: posonly:PUSBClassifier
  label: PUSB
  prior_param: prior
  out_of_fold: true
  seconds_per_fit: 1
bagging:
  class: posonly:PUBaggingClassifier
  label: PU bagging
  seconds_per_fit: 1
rocchio:
  class: posonly:RocchioClassifier
  label: Rocchio
  seconds_per_fit: 0.3
balanced-forest:
  class: posonly:BalancedForestClassifier
  label: Balanced forest
  out_of_fold: true
  seconds_per_fit: 0.4
pu-extra-trees:
  class: posonly:PUExtraTreesClassifier
  label: PU Extra Trees
  prior_param: prior
  out_of_fold: true
  seconds_per_fit: 0.06
pu-logistic:
  class: posonly:PULogisticRegression
  label: PU logistic
  population_param: target
  seconds_per_fit: 0.05
sar-em:
  class: posonly:SAREMClassifier
  label: SAR-EM
  population_param: target
  seconds_per_fit: 0.5
lbe:
  class: posonly:SAREMClassifier
  params: {start: lbe, refit: false}
  label: LBE
  population_param: target
  seconds_per_fit: 0.5
tedn:
  class: posonly:TEDnClassifier
  label: TEDn
  out_of_fold: true
  seconds_per_fit: 0.2
dedpul:
  class: posonly:DEDPULClassifier
  label: DEDPUL
  seconds_per_fit: 1
pulscar:
  class: posonly:PULSCARClassifier
  label: PULSCAR
  seconds_per_fit: 1
pulsnar:
  class: posonly:PULSNARClassifier
  label: PULSNAR
  seconds_per_fit: 3
# These need posonly[deep].
deep-upu:
  class: posonly:DeepUPUClassifier
  label: Deep uPU
  prior_param: prior
  population_param: target
  out_of_fold: true
  seconds_per_fit: 1
  mem_mb: 2000
deep-nnpu:
  class: posonly:DeepNNPUClassifier
  label: Deep nnPU
  prior_param: prior
  population_param: target
  out_of_fold: true
  seconds_per_fit: 1
  mem_mb: 2000
dist-pu:
  class: posonly:DistPUClassifier
  label: Dist-PU
  prior_param: prior
  population_param: target
  out_of_fold: true
  seconds_per_fit: 1
  mem_mb: 2000
vpu:
  class: posonly:VPUClassifier
  label: VPU
  population_param: target
  out_of_fold: true
  seconds_per_fit: 1
  mem_mb: 2000
glws:
  class: posonly:GLWSClassifier
  label: GLWS
  prior_param: prior
  population_param: target
  out_of_fold: true
  seconds_per_fit: 1
  mem_mb: 2000
deep-supervised:
  class: posonly:DeepSupervisedClassifier
  label: Deep supervised
  supervised: true
  prior_param: prior
  population_param: target
  seconds_per_fit: 1
  mem_mb: 2000
bbe:
  class: posonly:BestBinEstimator
  label: BBE
  seconds_per_fit: 1
tice:
  class: posonly:TIcEEstimator
  label: TIcE
  seconds_per_fit: 0.06
km2:
  class: posonly:KM2Estimator
  label: KM2
  seconds_per_fit: 1
elkan-noto-e1:
  class: posonly:ElkanNotoEstimator
  label: Elkan-Noto e1
  seconds_per_fit: 1
