site_name: posonly
site_description: Learning from positive and unlabelled data
strict: true
validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn
exclude_docs: |
  *.py
  hooks/
hooks: [docs/hooks/reference.py, docs/hooks/formulas.py]
extra_css: [manual.css]
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
markdown_extensions:
  - tables
  - pymdownx.arithmatex: {generic: true, inline_syntax: [dollar], block_syntax: [dollar]}
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true}
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_options: {warn_missing_types: false}
            docstring_section_style: list
            filters: ["!^_"]
            inherited_members: true
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
nav:
  - Start: index.md
  - Tutorials:
      - tutorials/counting.md
      - tutorials/auditing.md
      - tutorials/screening.md
      - tutorials/paper.md
  - How-to guides:
      - For the analyst:
          - how-to/ranking.md
          - how-to/checks.md
          - how-to/review-page.md
          - how-to/report.md
          - how-to/wild.md
          - how-to/python.md
          - how-to/choosing.md
      - For the researcher:
          - how-to/studies.md
          - how-to/sources.md
          - how-to/study-methods.md
          - how-to/extending.md
          - how-to/deep.md
          - how-to/tables.md
          - how-to/figures.md
          - how-to/failures.md
          - how-to/clusters.md
          - how-to/archive.md
      - For the contributor:
          - how-to/contributing.md
  - Concepts:
      - concepts/pu-learning.md
      - concepts/auto.md
      - concepts/review.md
      - concepts/protocols.md
      - concepts/statistics.md
      - concepts/reruns.md
      - concepts/architecture.md
      - concepts/libraries.md
  - Reference:
      - Commands:
          - reference/rank-command.md
          - reference/review-command.md
          - reference/reading.md
      - Library:
          - reference/api.md
          - reference/classes.md
          - reference/method-ids.md
      - Studies:
          - reference/config.md
          - reference/source-kinds.md
          - reference/method-entries.md
          - reference/metrics.md
          - reference/layouts.md
          - reference/results.md
          - reference/data.md
      - Formulas:
          - reference/methods.md
          - reference/automatic-classifier.md
          - reference/bayesian-methods.md
          - reference/reweighting-methods.md
          - reference/risk-methods.md
          - reference/prior-methods.md
          - reference/deep-methods.md
      - Releases:
          - reference/compatibility.md
  - Evidence:
      - evidence/trust.md
      - evidence/reviews.md
      - evidence/comparison.md
      - evidence/fields.md
      - evidence/reproduction.md
      - evidence/performance.md
