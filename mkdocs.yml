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
      - tutorials/auditing.md
      - tutorials/counting.md
      - tutorials/paper.md
      - tutorials/screening.md
  - How-to guides:
      - how-to/archive.md
      - how-to/choosing.md
      - how-to/clusters.md
      - how-to/deep.md
      - how-to/figures.md
      - how-to/ranking.md
      - how-to/report.md
      - how-to/review-page.md
      - how-to/sources.md
      - how-to/studies.md
      - how-to/study-methods.md
      - how-to/tables.md
      - how-to/wild.md
  - Concepts:
      - concepts/architecture.md
      - concepts/libraries.md
      - concepts/protocols.md
      - concepts/pu-learning.md
      - concepts/reruns.md
      - concepts/review.md
      - concepts/statistics.md
  - Reference:
      - reference/api.md
      - reference/compatibility.md
      - reference/config.md
      - reference/data.md
      - reference/methods.md
      - reference/metrics.md
      - reference/reading.md
      - reference/review-command.md
      - reference/classes.md
      - reference/method-ids.md
  - Evidence:
      - evidence/performance.md
      - evidence/reproduction.md
      - evidence/trust.md
