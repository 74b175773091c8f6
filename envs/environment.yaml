# What jobs need under `--sdm conda`. The versions are those of requirements.txt.
channels: [conda-forge]
dependencies:
  - python=3.11
  - pip
  - pip:
      - biopython==1.88
      - charset-normalizer==3.5.3
      - jinja2==3.1.6
      - lazy-loader==0.6
      - lightgbm==4.7.0
      - matplotlib==3.11.2
      - numba==0.68.1
      - numpy==2.4.6
      - openpyxl==3.1.5
      - pandas==3.1.2
      - psutil==7.2.2
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - python-calamine==0.11.0
      - pyyaml==6.0.5
      - rdata==1.1.0
      - requests==2.34.2
      - scikit-learn==1.9.1
      - scipy==1.17.1
      - statsmodels==0.15.0
      - xlsxwriter==3.3.7
      - xopen==2.1.0
