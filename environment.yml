name: uatrlib
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pytorch>=2.5
  - numpy
  - scipy
  - pandas>=2.2
  - matplotlib-base
  - pysoundfile
  - jupyterlab
  - pip:
      - -e .[book]
