# The built-in sources, metrics and labelling rules. The methods are in ../../catalogue.yaml.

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

metric_definitions:
  f1: {call: "posonly.study.scoring.metrics.f1:metric", needs: counts}
  f1_unlabelled: {call: "posonly.study.scoring.metrics.f1_unlabelled:metric", needs: counts}
  precision: {call: "posonly.study.scoring.metrics.precision:metric", needs: counts}
  recall: {call: "posonly.study.scoring.metrics.recall:metric", needs: counts}
  accuracy: {call: "posonly.study.scoring.metrics.accuracy:metric", needs: counts}
  auc: {call: "posonly.study.scoring.metrics.auc:metric", needs: counts}

# datasets/labelling/_rule.py explains `picks` and `reads`.
labelling_rules:
  random: {call: "posonly.datasets.labelling.random:weights", picks: heaviest, reads: nothing}
  distance: {call: "posonly.datasets.labelling.distance:weights", picks: heaviest}
  correlation: {call: "posonly.datasets.labelling.correlation:weights", picks: heaviest}
  group: {call: "posonly.datasets.labelling.group:weights", picks: all, reads: groups}
  given: {call: "posonly.datasets.labelling.given:weights", picks: all, reads: given}
  exchanged: {call: "posonly.datasets.labelling.exchanged:weights", picks: all, reads: given}
