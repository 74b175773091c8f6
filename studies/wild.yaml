# The benchmarks of those who do this job. Each field has its own protocol, so each is a study.
collections:
  wild:
    title: Reviews, species and natural labels
    studies: [wild-reviews, wild-species, wild-natural]

source_definitions:
  review-adhd: {kind: review, name: adhd, label: ADHD}
  review-antihistamines: {kind: review, name: antihistamines, label: Antihistamines}
  review-calcium: {kind: review, name: calcium, label: Calcium blockers}
  review-estrogens: {kind: review, name: estrogens, label: Estrogens}
  review-hypoglycemics: {kind: review, name: hypoglycemics, label: Hypoglycemics}
  review-kitchenham: {kind: review, name: kitchenham, label: Software}
  review-nudging: {kind: review, name: nudging, label: Nudging}
  review-opioids: {kind: review, name: opioids, label: Opioids}
  review-relaxants: {kind: review, name: relaxants, label: Muscle relaxants}
  review-triptans: {kind: review, name: triptans, label: Triptans}
  review-wilson: {kind: review, name: wilson, label: Wilson disease}

  species-awt: {kind: species, region: AWT, label: Wet Tropics}
  species-can: {kind: species, region: CAN, label: Ontario}
  species-nsw: {kind: species, region: NSW, label: New South Wales}
  species-nz: {kind: species, region: NZ, label: New Zealand}
  species-sa: {kind: species, region: SA, label: South America}
  species-swi: {kind: species, region: SWI, label: Switzerland}

  diabetes: {kind: natural, name: diabetes, label: Diabetes}
  technical-debt: {kind: natural, name: technical_debt, label: Technical debt}
  wilms: {kind: natural, name: wilms, label: Wilms tumours}

method_definitions:
  tfidf-logistic:
    class: posonly.methods.peers:OutOfFold
    params:
      estimator: {class: "sklearn.linear_model:LogisticRegression", params: {class_weight: balanced}}
    label: Logistic regression
    takes_groups: true
    seconds_per_fit: 0.5
  lightgbm:
    class: posonly.methods.peers:OutOfFold
    params:
      estimator:
        class: lightgbm:LGBMClassifier
        params: {n_estimators: 200, num_leaves: 12, learning_rate: 0.04, n_jobs: 1, verbose: -1}
    label: LightGBM
    takes_groups: true
    seconds_per_fit: 2
  maxent: {class: "posonly.methods.peers:MaxEnt", label: MaxEnt, seconds_per_fit: 6}

studies:
  wild-reviews:
    title: Systematic reviews, from a few known papers
    <<: &tested {against: auto, alpha: 0.05}
    protocol: transductive
    replicates: 10
    jobs_by_entry: false
    metrics: [average_precision, auc]
    methods: [auto, rocchio, tfidf-logistic]
    # A review is in a case if at least three of its included papers stay hidden.
    cells:
      - case: 5 known
        labelling: {rule: random, n_labelled: 5}
        sources:
          [review-adhd, review-antihistamines, review-calcium, review-estrogens,
           review-hypoglycemics, review-kitchenham, review-nudging, review-opioids,
           review-relaxants, review-triptans, review-wilson]
      - case: 10 known
        labelling: {rule: random, n_labelled: 10}
        sources:
          [review-adhd, review-antihistamines, review-calcium, review-estrogens,
           review-hypoglycemics, review-kitchenham, review-nudging, review-opioids,
           review-triptans, review-wilson]
      - case: 20 known
        labelling: {rule: random, n_labelled: 20}
        sources:
          [review-calcium, review-estrogens, review-hypoglycemics, review-kitchenham,
           review-nudging, review-triptans, review-wilson]
    tables: {rows: [case, source], columns: [method]}
    figures: {x: source, rows: [case]}

  # A replicate is a species, so a region's score is the mean over its species.
  wild-species: &species
    title: Species, from presences alone
    <<: *tested
    protocol: test-set
    block: 20
    metrics: [auc]
    methods: [auto, balanced-forest]
    cells:
      - {sources: species-awt, labelling: {rule: given}, replicates: 40}
      - {sources: species-can, labelling: {rule: given}, replicates: 20}
      - {sources: species-sa, labelling: {rule: given}, replicates: 30}
    tables: &by-source {rows: [source], columns: [method]}
    figures: {x: source}

  # This needs elapid. It shares the other methods' fits with wild-species.
  wild-maxent:
    <<: *species
    title: Species, with MaxEnt
    methods: [auto, balanced-forest, maxent]

  # The labels are fixed, so replicates differ only in the methods' folds and seeds.
  wild-natural:
    title: Positives that were known in practice
    <<: *tested
    correction: holm
    protocol: transductive
    metrics: [average_precision, auc]
    methods: [auto, lightgbm]
    cells:
      - {sources: [diabetes, wilms], labelling: {rule: given}, replicates: 7}
      - {sources: technical-debt, labelling: {rule: given}, replicates: 2}
    tables: *by-source
    figures: {x: source}
